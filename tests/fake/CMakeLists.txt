# The fake libcuda.so.1 and libnvidia-ml.so.1. They are optimised and free of sanitizers in every build, because every
# kernel of every test runs in them.
include(CheckCXXSourceRuns)
check_cxx_source_runs("int main() { return !(__builtin_cpu_supports(\"avx2\") && __builtin_cpu_supports(\"fma\")); }"
  PTXTUNE_HOST_HAS_AVX2)

add_library(fake_options INTERFACE)
target_link_libraries(fake_options INTERFACE cuda_headers ${CMAKE_DL_LIBS})
target_include_directories(fake_options INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(fake_options INTERFACE -O2 -ftree-vectorize -g1 -fno-math-errno -fno-sanitize=all
  -fno-semantic-interposition -fvisibility-inlines-hidden
  "$<$<BOOL:${PTXTUNE_HOST_HAS_AVX2}>:-mavx2;-mfma;-mbmi;-mbmi2;-mpopcnt>")
target_link_options(fake_options INTERFACE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:-z,nodelete)

function(fake_library target name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${target} SHARED ${sources})
  target_link_libraries(${target} PRIVATE ptxtune_prelude fake_options)  # In this order, so that its flags win.
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.1 UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source ${sources})
    get_filename_component(folder ${source} DIRECTORY)
    get_filename_component(folder ${folder} NAME)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()

fake_library(fake_nvml nvidia-ml script/*.cpp nvml/*.cpp)
fake_library(fake_driver cuda script/*.cpp machine/*.cpp instructions/*.cpp driver/*.cpp)
target_link_libraries(fake_driver PRIVATE ptxtune_ptx_reader)
add_dependencies(fake_driver fake_nvml)
add_custom_command(TARGET fake_driver POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 libnvidia-ptxjitcompiler.so.1)

# Only a whole toolkit has CUPTI's headers. Without them, the tests of counters skip.
find_path(CUPTI_INCLUDE_DIR cupti_range_profiler.h HINTS ${CUDA_INCLUDE_DIR} ${CUDA_INCLUDE_DIR}/../extras/CUPTI/include)
if(CUPTI_INCLUDE_DIR)
  fake_library(fake_cupti fake_cupti script/*.cpp cupti/*.cpp)
  target_include_directories(fake_cupti SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR})
  target_link_libraries(fake_cupti PRIVATE fake_driver)
endif()
