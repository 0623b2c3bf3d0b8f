ptxtune_module(test_support USES base input driver)
target_include_directories(ptxtune_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(ptxtune_test_support PUBLIC GTest::gtest GTest::gmock)
set_source_files_properties(paths.cpp PROPERTIES COMPILE_DEFINITIONS PTXTUNE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
