ptxtune_module(ptx_reader HOT USES base)
