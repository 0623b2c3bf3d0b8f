ptxtune_test(supervisor USES supervisor)
