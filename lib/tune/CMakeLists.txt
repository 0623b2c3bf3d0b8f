ptxtune_module(tune USES base formats space spec search protocol planner interchange)
