ptxtune_test(planner PROGRAMS USES planner)
target_compile_definitions(test_planner PRIVATE PTXTUNE_PTXAS="${PTXAS}")
