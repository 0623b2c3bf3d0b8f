# Third-party code. Everything is header-only or static, so that the programs need only the C library at run time.
find_package(Threads REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(fmt REQUIRED)
find_path(SPDLOG_INCLUDE_DIR spdlog/spdlog.h REQUIRED)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
find_path(TOML_INCLUDE_DIR toml++/toml.h PATHS ${PROJECT_SOURCE_DIR}/.toolkit/tomlplusplus/include REQUIRED)
find_library(CRYPTO_STATIC libcrypto.a REQUIRED)
find_library(MINIZIP_STATIC libminizip.a REQUIRED)
find_library(ZLIB_STATIC libz.a REQUIRED)
find_library(XXHASH_STATIC libxxhash.a REQUIRED)

# Only the toolkit's headers and compilers are used at build time; libcuda and NVRTC are opened at run time.
# scripts/lib/setup.sh fills .toolkit/ where the machine has no toolkit that is new enough.
set(cuda_hints ${CUDAToolkit_ROOT} ${PROJECT_SOURCE_DIR}/.toolkit/nvidia/cu13 $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} /usr/local/cuda)
find_path(CUDA_INCLUDE_DIR cuda.h HINTS ${cuda_hints} PATH_SUFFIXES include REQUIRED)
find_program(NVCC nvcc HINTS ${cuda_hints} PATH_SUFFIXES ../../bin bin REQUIRED)
find_program(PTXAS ptxas HINTS ${cuda_hints} PATH_SUFFIXES ../../bin bin REQUIRED)
add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE ${CUDA_INCLUDE_DIR})
