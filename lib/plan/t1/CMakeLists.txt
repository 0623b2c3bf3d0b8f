ptxtune_module(t1 COLD USES base expr formats space spec)
