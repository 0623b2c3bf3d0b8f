ptxtune_test(resident_device DEVICE USES resident spec)
