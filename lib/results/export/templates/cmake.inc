%% cmake
# The winning configurations, written by `ptxtune export`. Do not edit.
%% cmake_comment
# ${text}
%% cmake_variable
set(${name} ${value})
%% cmake_left_out
# WARNING: the next list lacks ${name}, which CMake cannot pass on intact.
%% cmake_definitions
set(${stem}_TUNED_DEFINITIONS${definitions})
