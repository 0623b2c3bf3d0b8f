ptxtune_test(cluster PROGRAMS USES cluster formats)
