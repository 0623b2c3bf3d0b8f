ptxtune_module(supervisor USES base stats formats protocol)
