ptxtune_module(draft COLD USES base expr input arrays formats compile spec)
