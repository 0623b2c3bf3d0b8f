#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ptxtune::program {

/// How far two runs' numbers may be apart, as a share. Rounding differences add up over a whole run.
inline constexpr double kCoarseTolerance = 0.01;

/// What a program prints as written. Only what two runs agree on is expected of others.
class Printout {
 public:
  Printout(const std::string& first, const std::string& second);

  /// False where the two runs say other things of their success.
  [[nodiscard]] bool is_steady() const;
  /// Where this output says otherwise of success, or gives another answer. It completes "the program ...".
  [[nodiscard]] std::optional<std::string> objection_to(const std::string& output, double rtol) const;
  /// Any other line that it lacks, but for those about speed.
  [[nodiscard]] std::optional<std::string> line_missing_in(const std::string& output) const;

 private:
  std::vector<std::string> first_;
  std::vector<std::string> second_;
};

}  // namespace ptxtune::program
