ptxtune_module(spec COLD USES base expr space launch formats compile)
