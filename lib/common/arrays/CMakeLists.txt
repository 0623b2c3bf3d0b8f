ptxtune_module(arrays USES base input LINKS ${MINIZIP_STATIC} ${ZLIB_STATIC})
