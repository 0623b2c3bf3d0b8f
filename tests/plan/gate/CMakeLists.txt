ptxtune_test(gate PROGRAMS USES gate compile formats spec)
find_program(CLANG_FOR_PTX NAMES clang++ clang++-14)
target_compile_definitions(test_gate PRIVATE PTXTUNE_NVCC="${NVCC}" PTXTUNE_CLANG="${CLANG_FOR_PTX}")
