# Flags shared by every target, and the functions that declare modules and programs.
add_library(ptxtune_options INTERFACE)
# A header is named by its module, as "base/error.hpp", whichever group that is in.
foreach(group "" /common /plan /run /results /tune)
  target_include_directories(ptxtune_options INTERFACE ${PROJECT_SOURCE_DIR}/lib${group})
endforeach()
target_include_directories(ptxtune_options SYSTEM INTERFACE $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(ptxtune_options SYSTEM INTERFACE ${SPDLOG_INCLUDE_DIR} ${CLI11_INCLUDE_DIR} ${TOML_INCLUDE_DIR})
target_compile_options(ptxtune_options INTERFACE
  -Wall -Wextra -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers -ffp-contract=off
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>  # both misfire inside libstdc++ 12
  $<$<BOOL:${PTXTUNE_WERROR}>:-Werror>)
target_link_libraries(ptxtune_options INTERFACE nlohmann_json::nlohmann_json Threads::Threads)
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

# The one unit that compiles fmt. It also makes the precompiled header that the others share.
add_library(ptxtune_prelude STATIC ${PROJECT_SOURCE_DIR}/lib/common/prelude/fmt.cpp)
target_link_libraries(ptxtune_prelude PUBLIC ptxtune_options)
target_precompile_headers(ptxtune_prelude PRIVATE ${PROJECT_SOURCE_DIR}/lib/common/prelude/prelude.hpp)

function(ptxtune_configure target)
  target_link_libraries(${target} PUBLIC ptxtune_prelude)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PTXTUNE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# ptxtune_pace(TARGET HOT|COLD|"") says how much of a run's time is spent in the target's own code.
# HOT is optimised in every build type, because tests would crawl without. COLD is optimised less, and compiles sooner.
function(ptxtune_pace target pace)
  if(pace STREQUAL HOT)
    target_compile_options(${target} PRIVATE $<IF:$<BOOL:${PTXTUNE_SANITIZE}>,-O1,-O2>)
  elseif(pace STREQUAL COLD)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  # A precompiled header serves optimised units or plain ones, not both.
  if(NOT pace STREQUAL HOT OR CMAKE_BUILD_TYPE STREQUAL Release)
    target_precompile_headers(${target} REUSE_FROM ptxtune_prelude)
  endif()
endfunction()

# ptxtune_module(NAME [HOT|COLD] [USES module...] [LINKS library...]) makes ptxtune_NAME from this folder's sources.
function(ptxtune_module name)
  cmake_parse_arguments(arg "" "" "USES;LINKS" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.hpp)
  add_library(ptxtune_${name} STATIC ${sources})
  set_target_properties(ptxtune_${name} PROPERTIES LINKER_LANGUAGE CXX)
  ptxtune_configure(ptxtune_${name})
  ptxtune_pace(ptxtune_${name} "${arg_UNPARSED_ARGUMENTS}")
  list(TRANSFORM arg_USES PREPEND ptxtune_)
  target_link_libraries(ptxtune_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LINKS})
endfunction()

# ptxtune_add_folders([FIRST]) adds every folder below this one that has a CMakeLists.txt.
function(ptxtune_add_folders)
  file(GLOB_RECURSE lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CMakeLists.txt)
  list(REMOVE_ITEM lists CMakeLists.txt)
  list(TRANSFORM lists REPLACE "/CMakeLists.txt$" "")
  list(PREPEND lists ${ARGN})
  list(REMOVE_DUPLICATES lists)
  foreach(folder ${lists})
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
