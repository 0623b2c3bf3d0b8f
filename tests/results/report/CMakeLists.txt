ptxtune_test(report PROGRAMS USES report diff interchange)
