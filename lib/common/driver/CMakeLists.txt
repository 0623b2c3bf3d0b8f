ptxtune_module(driver COLD USES base LINKS ${CMAKE_DL_LIBS})
target_link_libraries(ptxtune_driver PUBLIC cuda_headers)
