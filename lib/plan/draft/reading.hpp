#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "compile/toolchain.hpp"
#include "draft/draft.hpp"
#include "draft/program.hpp"
#include "draft/written.hpp"

namespace ptxtune::draft {

/// A source as the compiler sees it, and the kernel that was asked for.
///
/// nvcc's preprocessor resolves its macros and conditions. Where that is missing or fails, the files are read as
/// written.
class Reading {
 public:
  /// Throws InputError, listing the kernels, unless the request picks exactly one.
  explicit Reading(const Request& request);

  [[nodiscard]] const Program& program() const { return *program_; }
  [[nodiscard]] const Kernel& kernel() const { return *kernel_; }
  [[nodiscard]] const Written& written() const { return *written_; }
  /// The kernel's bound on threads: as written, with its macros, and then as the compiler sees it.
  [[nodiscard]] std::vector<std::string> launch_bounds() const;
  /// The macros that a build may set: those with a default under `#ifndef`, and those that are used but not defined.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> open_macros() const;
  [[nodiscard]] bool mentions(const std::string& word) const { return source_.words.contains(word); }
  /// Empty unless one stopped the preprocessor.
  [[nodiscard]] const std::string& missing_header() const { return missing_header_; }

 private:
  void read_program();

  compile::Toolchain toolchain_{compile::Choice::kAuto};
  compile::Source source_;
  compile::Variant plain_{.arch = "sm_90"};
  std::string text_;
  std::string missing_header_;
  std::unique_ptr<Program> program_;
  std::unique_ptr<Written> written_;
  const Kernel* kernel_ = nullptr;
};

}  // namespace ptxtune::draft
