ptxtune_test(resident USES resident spec)
