ptxtune_test(arrays USES arrays)
