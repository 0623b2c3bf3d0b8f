ptxtune_module(expr HOT USES base)
