ptxtune_module(protocol COLD USES base input formats)
