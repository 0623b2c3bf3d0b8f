#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "draft/program.hpp"
#include "formats/knob.hpp"

namespace ptxtune::draft {

/// The formula along each axis.
struct LaunchShape {
  std::vector<std::string> grid;
  std::vector<std::string> block;
};

/// A project's own files as they are written, so that their macros and constants still have names.
class Written {
 public:
  Written(const std::filesystem::path& source, const std::vector<std::string>& options);

  /// Of the first `kernel<<<...>>>`; empty where there is none.
  [[nodiscard]] LaunchShape launch_of(const Kernel& kernel) const;
  /// The small integers and bools that the kernel or its block's shape uses, also through functions and other names.
  [[nodiscard]] Config likely_knobs(const Kernel& kernel) const;

 private:
  void read_uses(const std::vector<compile::Token>& tokens);

  std::vector<std::string> options_;
  std::vector<std::filesystem::path> files_;
  std::deque<std::string> texts_;
  std::vector<std::string_view> code_;  ///< The tokens outside directives.
  /// The words in the definitions of each function, macro and constant.
  std::map<std::string, compile::Words, std::less<>> uses_;
};

}  // namespace ptxtune::draft
