ptxtune_test(interchange PROGRAMS USES interchange)
