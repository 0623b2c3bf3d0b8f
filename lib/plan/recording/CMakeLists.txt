ptxtune_module(recording COLD USES base input)
