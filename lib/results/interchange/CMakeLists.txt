ptxtune_module(interchange COLD USES base stats formats)
