ptxtune_test(ifds USES ifds)
