ptxtune_test(base USES base)
