ptxtune_module(space HOT USES base expr)
