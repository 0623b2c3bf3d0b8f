set(check -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
add_test(NAME layers COMMAND ${CMAKE_COMMAND} -DLIB=${PROJECT_SOURCE_DIR}/lib ${check})

file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/tangled/run/supervisor/run.cpp "#include \"worker/serve.hpp\"\n")
add_test(NAME layers.tangled COMMAND ${CMAKE_COMMAND} -DLIB=${CMAKE_CURRENT_BINARY_DIR}/tangled ${check})
set_tests_properties(layers.tangled PROPERTIES PASS_REGULAR_EXPRESSION "supervisor/run.cpp includes worker/")
