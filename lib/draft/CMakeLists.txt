ptxtune_module(draft USES base expr input arrays formats compile spec)
