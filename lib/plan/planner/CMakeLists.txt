ptxtune_module(planner COLD USES base ptx_reader formats space gate compile spec LINKS ptxtune_driver)
