ptxtune_module(search HOT USES base formats space stats)
