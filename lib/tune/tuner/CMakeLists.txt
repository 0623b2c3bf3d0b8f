ptxtune_module(tuner COLD USES base formats space spec search protocol planner program registry interchange LINKS ptxtune_driver)
