ptxtune_test(expr USES expr)
