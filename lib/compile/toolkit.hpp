#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ptxtune::compile {

inline constexpr std::string_view kHowToGetNvcc =
    "Install the CUDA toolkit, or `pip install nvidia-cuda-nvcc nvidia-cuda-cccl` and g++; then put nvcc on PATH, or "
    "name it in PTXTUNE_NVCC";

/// An installation of NVRTC or of nvcc, and what goes with it.
struct Toolkit {
  std::filesystem::path file;  ///< NVRTC's library, or the program nvcc.
  int version = 0;             ///< 13000 for 13.0, 12090 for 12.9.
  std::vector<std::filesystem::path> include_folders;
  std::filesystem::path ptxas;  ///< Empty when it has none.

  /// "13.0".
  [[nodiscard]] std::string release() const;
};

/// The folders that may hold NVRTC, most wanted first.
std::vector<std::filesystem::path> library_folders();

/// PTXTUNE_NVRTC if it is set, else the first NVRTC 12 or 13 that opens. Throws MachineError saying how to get one.
Toolkit find_nvrtc();
/// PTXTUNE_NVCC if it is set, else the first nvcc in CUDA_HOME, on PATH, or where NVRTC may be. Throws likewise.
Toolkit find_nvcc();

}  // namespace ptxtune::compile
