ptxtune_module(worker USES base expr stats ptx_reader formats driver protocol)

set(kernels ${PROJECT_SOURCE_DIR}/ptx/runner)
add_custom_command(OUTPUT runner_kernels.inc
  COMMAND ${NVCC} -ptx -std=c++17 -arch=compute_75 -allow-unsupported-compiler ${kernels}/kernels.cu -o kernels.ptx
  COMMAND ${NVCC} -fatbin -arch=all-major -Xfatbin=-compress-all -Wno-deprecated-gpu-targets -allow-unsupported-compiler
    kernels.ptx -o kernels.fatbin
  COMMAND ${CMAKE_COMMAND} -DINPUT=kernels.ptx -DOUTPUT=runner_kernels.inc -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPtx.cmake
  COMMAND ${PTXAS} -arch=sm_75 kernels.ptx -o kernels.cubin
  DEPENDS ${kernels}/kernels.cu ${kernels}/arguments.h ${PROJECT_SOURCE_DIR}/cmake/EmbedPtx.cmake)
add_custom_target(runner_kernels DEPENDS runner_kernels.inc)
add_dependencies(ptxtune_worker runner_kernels)
target_include_directories(ptxtune_worker PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/ptx)
target_compile_definitions(ptxtune_worker PRIVATE PTXTUNE_RUNNER_FATBIN="${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin")
