ptxtune_test(ifds_device DEVICE USES ifds)
