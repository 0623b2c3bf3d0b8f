ptxtune_module(gate HOT USES base ptx_reader)
