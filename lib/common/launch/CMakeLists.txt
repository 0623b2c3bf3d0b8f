ptxtune_module(launch USES base input expr arrays)
