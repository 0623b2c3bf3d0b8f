ptxtune_test(epistemic USES epistemic expr)
