ptxtune_module(diff COLD USES base formats report)
