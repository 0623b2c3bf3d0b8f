ptxtune_test(stats USES stats)
