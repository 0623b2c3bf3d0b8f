ptxtune_test(compile PROGRAMS USES compile)
