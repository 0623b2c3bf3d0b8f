ptxtune_test(sources DEVICE USES formats)
