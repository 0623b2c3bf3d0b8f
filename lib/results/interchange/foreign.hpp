#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "formats/foreign_values.hpp"
#include "formats/verdicts.hpp"
#include "input/json.hpp"

/// What the readers of other tools' results share.
namespace ptxtune::interchange {

/// Where a value stands, for errors.
struct RecordPlace {
  std::string_view origin;
  std::string_view record;
  [[noreturn]] void refuse(std::string_view problem) const;
};

/// The status that one of Kernel Tuner's failure words stands for; `InvalidConfig` gives kNotRun.
std::optional<Status> status_of_failure_word(const Json& value);

/// Gives an `ok` verdict its samples and summary, and returns the tool's own time for it. Either of `samples` and
/// `headline` may be null. `to_ms` converts both.
double set_times(Verdict& verdict, const Json& samples, const Json& headline, double to_ms, const RecordPlace& place);

/// Turns a tool's rows into ranked verdicts with each configuration once.
class ForeignRun {
 public:
  explicit ForeignRun(Verdicts header) : verdicts_(std::move(header)) {}
  /// The first row of a configuration counts. `headline_ms` is the time by which the tool itself ranks it.
  void add(Verdict verdict, double headline_ms, const RecordPlace& place);
  /// The winner is `winner` if that can win, else the tool's own if it ties with the lowest median.
  Verdicts finish(bool cut_short, const std::string& winner = "") &&;

 private:
  Verdicts verdicts_;
  std::unordered_set<std::string> seen_;
  std::optional<std::size_t> tools_best_;
  double tools_best_ms_ = 0;
};

}  // namespace ptxtune::interchange
