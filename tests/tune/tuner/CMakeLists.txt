ptxtune_test(tuner DEVICE USES tuner)
