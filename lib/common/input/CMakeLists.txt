ptxtune_module(input USES base LINKS ${ZLIB_STATIC})
