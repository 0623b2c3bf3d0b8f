ptxtune_module(spec COLD USES base expr space formats compile)
