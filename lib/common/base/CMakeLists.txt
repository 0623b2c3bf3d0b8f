ptxtune_module(base LINKS ${CRYPTO_STATIC} ${XXHASH_STATIC} ${CMAKE_DL_LIBS})
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS PTXTUNE_VERSION="${PROJECT_VERSION}")
get_filename_component(built_with ${CUDA_INCLUDE_DIR} DIRECTORY)
target_compile_definitions(ptxtune_base PRIVATE SPDLOG_FMT_EXTERNAL PTXTUNE_BUILT_WITH_TOOLKIT="${built_with}")
