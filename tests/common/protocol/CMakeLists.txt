ptxtune_test(protocol USES protocol)
