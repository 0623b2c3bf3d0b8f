ptxtune_test(worker USES worker)
