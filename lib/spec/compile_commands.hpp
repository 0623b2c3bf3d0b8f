#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/arch.hpp"

namespace ptxtune::spec {

/// How a project's own build compiles a file.
struct ProjectFlags {
  /// With absolute paths, and without those that say what to write or for which GPU.
  std::vector<std::string> options;
  std::vector<Arch> architectures;
};

/// From a compile_commands.json, or the folder that holds one. A header has no command of its own, so it gets that of
/// the nearest CUDA file. Throws InputError.
ProjectFlags read_compile_commands(std::filesystem::path database, const std::filesystem::path& source);

}  // namespace ptxtune::spec
