ptxtune_module(spec USES base expr space formats compile)
