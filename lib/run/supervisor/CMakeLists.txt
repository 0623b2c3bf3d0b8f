ptxtune_module(supervisor COLD USES base stats formats protocol)
