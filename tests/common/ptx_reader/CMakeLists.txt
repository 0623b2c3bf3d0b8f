ptxtune_test(ptx_reader USES ptx_reader)
