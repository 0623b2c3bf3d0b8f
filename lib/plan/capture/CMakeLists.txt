ptxtune_module(capture COLD USES base input arrays ptx_reader formats compile recording LINKS cuda_headers)
