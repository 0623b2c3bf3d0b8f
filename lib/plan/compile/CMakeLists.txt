ptxtune_module(compile HOT USES base input ptx_reader formats)
