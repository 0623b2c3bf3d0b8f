# It is loaded into users' programs, so it shares no library with them, and has no sanitizer. Its dlsym() must end in
# a jump, which takes optimisation.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ptxtune_recorder MODULE ${sources} ../recording/image.cpp ../recording/names.cpp)
set_target_properties(ptxtune_recorder PROPERTIES OUTPUT_NAME ptxtune-recorder UNITY_BUILD ${PTXTUNE_UNITY}
  UNITY_BUILD_BATCH_SIZE 0 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(ptxtune_recorder PRIVATE .. ../../common)
target_compile_options(ptxtune_recorder PRIVATE -O2 -Wall -Wextra -Wno-missing-field-initializers)
target_link_libraries(ptxtune_recorder PRIVATE cuda_headers nlohmann_json::nlohmann_json fmt::fmt-header-only
  Threads::Threads ${XXHASH_STATIC} ${CMAKE_DL_LIBS})
target_link_options(ptxtune_recorder PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections
  LINKER:--no-undefined LINKER:-Bsymbolic-functions LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
