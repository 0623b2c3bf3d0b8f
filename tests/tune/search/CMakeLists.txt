ptxtune_test(search USES search)
