ptxtune_module(planner USES base ptx_reader formats space gate compile spec registry LINKS ptxtune_driver)
