ptxtune_module(formats USES base expr stats ptx LINKS ${MINIZIP_STATIC} ${ZLIB_STATIC})
