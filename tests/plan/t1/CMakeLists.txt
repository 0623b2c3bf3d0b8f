ptxtune_test(t1 DEVICE USES t1)
