ptxtune_module(cluster USES base formats)
