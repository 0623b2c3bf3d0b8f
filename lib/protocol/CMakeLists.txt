ptxtune_module(protocol USES base input formats)
