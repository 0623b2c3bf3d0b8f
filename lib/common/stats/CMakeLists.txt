ptxtune_module(stats USES base)
