# Flags shared by every target, and the functions that declare modules and programs.
add_library(ptxtune_options INTERFACE)
target_include_directories(ptxtune_options INTERFACE ${PROJECT_SOURCE_DIR}/lib)
target_include_directories(ptxtune_options SYSTEM INTERFACE ${SPDLOG_INCLUDE_DIR} ${CLI11_INCLUDE_DIR} ${TOML_INCLUDE_DIR})
target_compile_options(ptxtune_options INTERFACE
  -Wall -Wextra -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers -ffp-contract=off
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>  # both misfire inside libstdc++ 12
  $<$<BOOL:${PTXTUNE_WERROR}>:-Werror>)
target_link_libraries(ptxtune_options INTERFACE nlohmann_json::nlohmann_json fmt::fmt-header-only Threads::Threads)
if(PTXTUNE_FUZZ)
  target_compile_options(ptxtune_options INTERFACE -fsanitize=fuzzer-no-link)
endif()
if(PTXTUNE_SANITIZE OR PTXTUNE_FUZZ)
  target_compile_options(ptxtune_options INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(ptxtune_options INTERFACE -fsanitize=address,undefined)
else()
  # Dropping the unused parts of libstdc++ also drops its one use of glibc 2.36, so the programs run on Ubuntu 22.04.
  target_link_options(ptxtune_options INTERFACE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
endif()

function(ptxtune_configure target)
  target_link_libraries(${target} PUBLIC ptxtune_options)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PTXTUNE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# ptxtune_module(NAME [HOT] [USES module...] [LINKS library...]) makes ptxtune_NAME from this folder's sources.
# HOT modules are optimised in every build type, because tests would crawl without.
function(ptxtune_module name)
  cmake_parse_arguments(arg "HOT" "" "USES;LINKS" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.hpp)
  add_library(ptxtune_${name} STATIC ${sources})
  set_target_properties(ptxtune_${name} PROPERTIES LINKER_LANGUAGE CXX)
  ptxtune_configure(ptxtune_${name})
  list(TRANSFORM arg_USES PREPEND ptxtune_)
  target_link_libraries(ptxtune_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LINKS})
  if(arg_HOT)
    target_compile_options(ptxtune_${name} PRIVATE $<IF:$<BOOL:${PTXTUNE_SANITIZE}>,-O1,-O2>)
  endif()
endfunction()

# ptxtune_add_folders() adds every folder below this one that has a CMakeLists.txt.
function(ptxtune_add_folders)
  file(GLOB_RECURSE lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CMakeLists.txt)
  list(REMOVE_ITEM lists CMakeLists.txt)
  foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# ptxtune_embed(TARGET NAME file...) lets TARGET include "NAME.inc", which defines NAME as the text of these files.
function(ptxtune_embed target name)
  set(text "")
  foreach(file ${ARGN})
    file(READ ${file} part)
    string(APPEND text "${part}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  file(CONFIGURE OUTPUT generated/${name}.inc CONTENT "constexpr char @name@[] = R\"ptxtune(@text@)ptxtune\";\n" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()
