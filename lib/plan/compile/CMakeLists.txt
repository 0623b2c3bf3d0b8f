ptxtune_module(compile HOT USES base input ptx_reader formats)
get_filename_component(built_with ${CUDA_INCLUDE_DIR} DIRECTORY)
target_compile_definitions(ptxtune_compile PRIVATE PTXTUNE_BUILT_WITH_TOOLKIT="${built_with}")
