cmake_minimum_required(VERSION 3.22)
project(ptxtune VERSION 0.1.0 DESCRIPTION "Command-line autotuner for CUDA kernels" LANGUAGES CXX)

option(PTXTUNE_TESTS "Build the tests and the fake driver" ON)
option(PTXTUNE_WERROR "Treat compiler warnings as errors" OFF)
option(PTXTUNE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PTXTUNE_FUZZ "Build the libFuzzer targets, with clang and the sanitizers; see scripts/fuzz.sh" OFF)
option(PTXTUNE_UNITY "Compile each module as one translation unit, which makes a full build much faster" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Release flags" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-fPIC)  # For programs too, so that one precompiled header fits them and the libraries.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(lib)
add_subdirectory(apps)
include(cmake/Install.cmake)
if(PTXTUNE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
