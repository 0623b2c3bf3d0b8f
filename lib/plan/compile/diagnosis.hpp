#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "compile/tokens.hpp"

namespace ptxtune::compile {

/// What a compiler's log says of a failure. NVRTC and nvcc have one front end, so theirs can be compared.
struct Diagnosis {
  Diagnosis() = default;
  explicit Diagnosis(std::string_view log);

  std::size_t errors = 0;
  std::size_t assertions = 0;    ///< Those of the errors that are a failed `static_assert`.
  std::string missing_file;      ///< It stopped there, so more may be wrong.
  bool error_directive = false;  ///< Likewise, at an `#error`.
  Words undefined;

  /// The compiler understood the source, and only this configuration is at fault.
  [[nodiscard]] bool only_assertions() const { return errors > 0 && errors == assertions; }
  /// The same files would give the same failure.
  [[nodiscard]] bool repeats() const { return errors > 0 && missing_file.empty() && !trouble_; }

 private:
  bool trouble_ = false;
};

/// The start of a log, for a verdict or a message.
std::string shortened(std::string log);

}  // namespace ptxtune::compile
