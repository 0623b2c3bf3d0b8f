# Third-party code. Everything is header-only or static, so that the programs need only the C library at run time.
find_package(Threads REQUIRED)
find_package(nlohmann_json 3.10)
find_package(fmt)
find_path(SPDLOG_INCLUDE_DIR spdlog/spdlog.h)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp)
find_path(TOML_INCLUDE_DIR toml++/toml.h PATHS ${PROJECT_SOURCE_DIR}/.toolkit/tomlplusplus/include)
find_library(CRYPTO_STATIC libcrypto.a)
find_library(MINIZIP_STATIC libminizip.a)
find_library(ZLIB_STATIC libz.a)
find_library(XXHASH_STATIC libxxhash.a)

# Only the toolkit's headers and compilers are used at build time; libcuda and NVRTC are opened at run time.
# scripts/lib/setup.sh fills .toolkit/ where the machine has no toolkit that is new enough.
set(cuda_hints ${CUDAToolkit_ROOT} ${PROJECT_SOURCE_DIR}/.toolkit/nvidia/cu13 $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} /usr/local/cuda)
find_path(CUDA_INCLUDE_DIR cuda.h HINTS ${cuda_hints} PATH_SUFFIXES include)
find_program(NVCC nvcc HINTS ${cuda_hints} PATH_SUFFIXES ../../bin bin)
find_program(PTXAS ptxas HINTS ${cuda_hints} PATH_SUFFIXES ../../bin bin)

set(missing)
foreach(found nlohmann_json_FOUND fmt_FOUND SPDLOG_INCLUDE_DIR CLI11_INCLUDE_DIR TOML_INCLUDE_DIR CRYPTO_STATIC
              MINIZIP_STATIC ZLIB_STATIC XXHASH_STATIC CUDA_INCLUDE_DIR NVCC PTXAS)
  if(NOT ${found})
    string(REGEX REPLACE "_(FOUND|INCLUDE_DIR|STATIC)$" "" name ${found})
    string(TOLOWER ${name} name)
    list(APPEND missing ${name})
  endif()
endforeach()
if(missing)
  list(JOIN missing ", " missing)
  message(FATAL_ERROR "The build needs these, and they were not found: ${missing}. On Debian and Ubuntu, "
                      "scripts/quickstart.sh installs them and builds the programs, and scripts/wheel.sh does so for "
                      "the Python package. Elsewhere, see docs/guides/install.md.")
endif()

add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE ${CUDA_INCLUDE_DIR})
