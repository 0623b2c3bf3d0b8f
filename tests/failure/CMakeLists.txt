include(${PROJECT_SOURCE_DIR}/cmake/TestKernels.cmake)

ptxtune_test(failure DEVICE USES formats)
ptxtune_test_kernels(test_failure mischief 75)
ptxtune_test_kernels(test_failure features 90)
add_library(failing_close MODULE shims/failing_close.cpp)
add_dependencies(test_failure failing_close)

find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND)
  set(drill_flags --build ${PROJECT_BINARY_DIR} --nvcc ${NVCC})
  add_test(NAME kill_drill COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/bench/kill_drill.py ${drill_flags} --kills 16)
  add_test(NAME fault_drill COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/bench/fault_drill.py ${drill_flags} --fake --candidates 50)
endif()
