# Fails when a module in the folder LIB includes one that is not on an earlier line here. docs/architecture.md says why.
cmake_minimum_required(VERSION 3.22)
set(layers
  "base"
  "input expr stats ptx_reader"
  "arrays space gate driver compile"
  "formats"
  "spec search protocol"
  "workloads worker supervisor interchange report cluster draft"
  "planner ship"
  "tune")

set(earlier ptx runner)  # Device code, from the ptx/ folder at the top.
foreach(layer ${layers})
  string(REPLACE " " ";" modules ${layer})
  foreach(module ${modules})
    set(allowed_${module} ${earlier} ${module})
  endforeach()
  list(APPEND earlier ${modules})
endforeach()
list(REMOVE_ITEM allowed_supervisor driver)  # It never touches CUDA.
list(REMOVE_ITEM allowed_supervisor compile spec)  # The runner knows no language or compiler.
list(REMOVE_ITEM allowed_worker compile spec)

file(GLOB_RECURSE files RELATIVE ${LIB} ${LIB}/*.cpp ${LIB}/*.hpp)
if(NOT files)
  message(FATAL_ERROR "${LIB} holds no sources")
endif()
foreach(file ${files})
  string(REGEX MATCH "^[a-z_]+" module ${file})
  file(STRINGS ${LIB}/${file} includes REGEX "^#include \"[a-z_]+/")
  foreach(include ${includes})
    string(REGEX REPLACE "^#include \"([a-z_]+)/.*" "\\1" used ${include})
    if(NOT used IN_LIST allowed_${module} OR (used STREQUAL workloads AND module STREQUAL planner AND NOT include MATCHES registry))
      message(SEND_ERROR "${file} includes ${used}/, against the layers in ${CMAKE_CURRENT_LIST_FILE}")
    endif()
  endforeach()
endforeach()
