ptxtune_test(replay PROGRAMS USES tuner)
