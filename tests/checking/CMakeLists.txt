ptxtune_test(checking DEVICE USES formats)

find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME bench_harness COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/harness_test.py)
  set_tests_properties(bench_harness PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts/bench)
  add_test(NAME mutants COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/bench/mutants.py
    --build ${PROJECT_BINARY_DIR} --fake --cases "stencil (f16 1e-05 signed|bf16 1e.09 positive)")
endif()
