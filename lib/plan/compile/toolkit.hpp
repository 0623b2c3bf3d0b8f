#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ptxtune::compile {

inline constexpr std::string_view kHowToGetNvcc =
    "Install the CUDA toolkit, or `pip install nvidia-cuda-nvcc nvidia-cuda-cccl` and g++; then put nvcc on PATH, or "
    "name it in PTXTUNE_NVCC";

/// Where the code is to run. What is 0 is not known.
struct Target {
  int arch = 0;          ///< 90 for sm_90a.
  int cuda_version = 0;  ///< The driver's, counted as Toolkit::version is.
};

/// An installation of NVRTC or of nvcc, and what goes with it.
struct Toolkit {
  std::filesystem::path file;  ///< NVRTC's library, or the program nvcc.
  int version = 0;             ///< 13000 for 13.0, 12090 for 12.9.
  std::vector<std::filesystem::path> include_folders;
  std::filesystem::path ptxas;     ///< Empty when it has none.
  std::vector<int> architectures;  ///< Those that it compiles for; empty when it does not say.

  /// "13.0".
  [[nodiscard]] std::string release() const;
  /// Why its code cannot run there, with the fix; empty when it can.
  [[nodiscard]] std::string misfit(const Target& target) const;
  /// True when that driver takes only its machine code, because its PTX is too new.
  [[nodiscard]] bool needs_cubins(const Target& target) const;
};

/// PTXTUNE_NVRTC if it is set, else the first NVRTC 12 or 13 that fits the target, else the first that opens. Throws
/// MachineError saying how to get one.
Toolkit find_nvrtc(const Target& target = {});
/// PTXTUNE_NVCC if it is set, else likewise an nvcc in CUDA_HOME, on PATH, or where NVRTC may be.
Toolkit find_nvcc(const Target& target = {});

}  // namespace ptxtune::compile
