# Each NAME_fuzz.cpp becomes fuzz_NAME, linked with the modules whose headers it includes. Without PTXTUNE_FUZZ the
# targets are not built, and exist so that clang-tidy and editors know how to compile them.
file(GLOB sources CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source ${sources})
  string(REGEX REPLACE ".*/(.*)_fuzz.cpp" "fuzz_\\1" target ${source})
  add_executable(${target} EXCLUDE_FROM_ALL ${source})
  file(STRINGS ${source} modules REGEX "^#include \"[a-z_]+/")
  list(TRANSFORM modules REPLACE "^#include \"([a-z_]+)/.*" "ptxtune_\\1")
  target_link_libraries(${target} PRIVATE ptxtune_base ${modules})
  target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
endforeach()
target_compile_definitions(fuzz_plan PRIVATE PTXTUNE_SAMPLE_PLAN="${PROJECT_SOURCE_DIR}/tests/samples/plan.v1")
target_link_libraries(fuzz_souffle PRIVATE ptxtune_resident)
