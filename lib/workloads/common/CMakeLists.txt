ptxtune_module(workloads COLD USES base formats spec)
# Workloads include their kernels' argument structs as "ptx/KIND/arguments.h".
target_include_directories(ptxtune_workloads PUBLIC ${PROJECT_SOURCE_DIR})
