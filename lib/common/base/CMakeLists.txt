ptxtune_module(base LINKS ${CRYPTO_STATIC} ${XXHASH_STATIC} ${CMAKE_DL_LIBS})
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS PTXTUNE_VERSION="${PROJECT_VERSION}")
target_compile_definitions(ptxtune_base PRIVATE SPDLOG_FMT_EXTERNAL)
