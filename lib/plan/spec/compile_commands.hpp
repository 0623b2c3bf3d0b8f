#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "base/arch.hpp"
#include "compile/options.hpp"

namespace ptxtune::spec {

/// How a project's own build compiles a file.
struct ProjectFlags {
  /// With absolute paths, and without those that say what to write or for which GPU.
  compile::Arguments options;
  std::vector<Arch> architectures;
  /// Where the file is relocatable: the project's others that are.
  std::shared_ptr<const std::vector<compile::LinkedFile>> linked;
};

/// From a compile_commands.json, or the folder that holds one. Of several commands for a file, the most optimised
/// counts. A header has no command of its own, so it gets that of the nearest CUDA file. Throws InputError.
ProjectFlags read_compile_commands(std::filesystem::path database, const std::filesystem::path& source);

}  // namespace ptxtune::spec
