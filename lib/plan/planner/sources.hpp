#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "compile/route.hpp"
#include "spec/blueprint.hpp"

namespace ptxtune::planner {

/// The recipes' CUDA C++ files: each is read once for each set of options, and has one Route. Thread-safe.
class Sources {
 public:
  /// The recipe that a Route takes as its probe of this number, if there is one.
  using Probes = std::function<std::optional<Recipe>(std::size_t)>;

  /// `toolchain` may be null when every unit is PTX. Relative paths in compiler options start from `spec_folder`.
  Sources(const compile::Toolchain* toolchain, std::filesystem::path spec_folder, std::string arch, Probes probes);

  compile::Task task_of(const Recipe& recipe, std::size_t unit);
  compile::Route& route_of(const Unit& unit);
  /// Also for the PTX files that a spec names.
  PinnedFiles& pinned() { return *pinned_; }
  /// "NVRTC 13.0": the compilers that the first probe's files get. Waits until that is decided.
  std::string compiler_names();

 private:
  std::shared_ptr<const compile::Source> read(const Unit& unit);

  const compile::Toolchain* toolchain_;
  std::filesystem::path spec_folder_;
  std::string arch_;
  Probes probes_;

  std::shared_ptr<PinnedFiles> pinned_ = std::make_shared<PinnedFiles>();
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const compile::Source>> sources_;
  std::map<std::filesystem::path, compile::Route> routes_;
  std::once_flag warned_of_architecture_;
};

}  // namespace ptxtune::planner
