find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

# ptxtune_test(NAME [PROGRAMS] [DEVICE] [USES module...]) makes test_NAME from the sources in this folder.
# PROGRAMS: the tests run the built programs, against the fake driver.
# DEVICE: the same, and the tests run a second time, labelled `gpu`, on a real device.
function(ptxtune_test name)
  cmake_parse_arguments(arg "PROGRAMS;DEVICE" "" "USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  ptxtune_configure(test_${name})
  list(TRANSFORM arg_USES PREPEND ptxtune_)
  target_link_libraries(test_${name} PRIVATE ptxtune_test_support ${arg_USES} ${RAPIDCHECK_LIBRARY})
  target_precompile_headers(test_${name} REUSE_FROM ptxtune_test_support)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
  if(arg_PROGRAMS OR arg_DEVICE)
    add_dependencies(test_${name} ptxtune ptxtune-runner)
    set_tests_properties(${name} PROPERTIES COST 1)  # These take longest, so they start first.
    set_property(GLOBAL APPEND PROPERTY ptxtune_program_tests test_${name})
  endif()
  if(arg_DEVICE)
    add_test(NAME ${name}.gpu COMMAND test_${name} --gpu)
    set_tests_properties(${name}.gpu PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu RESOURCE_LOCK gpu TIMEOUT 900)
  endif()
endfunction()

ptxtune_add_folders(support)

if(TARGET fake_cupti)
  add_dependencies(test_failure fake_cupti)
endif()

get_property(program_tests GLOBAL PROPERTY ptxtune_program_tests)
foreach(test ${program_tests})
  if(TARGET fake_driver)
    add_dependencies(${test} fake_driver)
  endif()
endforeach()
