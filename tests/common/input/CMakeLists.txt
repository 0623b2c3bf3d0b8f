ptxtune_test(input USES input)
