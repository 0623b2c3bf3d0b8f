ptxtune_module(program COLD USES base formats compile spec planner capture LINKS ptxtune_driver)
