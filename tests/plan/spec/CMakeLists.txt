ptxtune_test(spec USES spec)
