ptxtune_test(epistemic_device DEVICE USES epistemic)
