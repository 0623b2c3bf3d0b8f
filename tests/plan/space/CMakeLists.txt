ptxtune_test(space USES space)
