ptxtune_module(cluster COLD USES base formats)
