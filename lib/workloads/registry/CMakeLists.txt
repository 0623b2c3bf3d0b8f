ptxtune_module(registry COLD USES spec LINKS ptxtune_ifds ptxtune_epistemic ptxtune_resident)
target_compile_definitions(ptxtune_registry PRIVATE PTXTUNE_BUILT_FROM="${PROJECT_SOURCE_DIR}")
