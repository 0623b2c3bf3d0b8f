ptxtune_module(formats USES base input arrays expr stats ptx_reader launch)
