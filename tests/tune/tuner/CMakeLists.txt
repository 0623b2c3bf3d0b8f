ptxtune_test(tuner DEVICE USES formats)
