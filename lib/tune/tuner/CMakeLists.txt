ptxtune_module(tuner COLD USES base formats space spec search protocol planner registry interchange LINKS ptxtune_driver)
