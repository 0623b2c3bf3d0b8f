#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/verdicts.hpp"

namespace ptxtune::report {

/// Null unless the file names a winner that can win.
const Verdict* winner_of(const Verdicts& verdicts);

/// True for an `ok` candidate with a time, unsafe or not.
bool has_time(const Verdict& verdict);

/// False for a candidate that a race dropped, or that ran out of time within its first few samples.
bool fully_sampled(const Verdict& verdict);

/// A configuration that was tried: a candidate, or one that the planner excluded. It points into the verdicts.
struct Entry {
  const std::string* id = nullptr;
  const Config* dims = nullptr;
  const std::string* detail = nullptr;
  std::string_view status;
  const Verdict* verdict = nullptr;  ///< Null when it was excluded.
  std::size_t order = 0;             ///< Its place in the file's candidates, from 1; 0 when it was excluded.
  std::size_t rank = 0;              ///< From 1; 0 when it cannot win.
  bool tie = false;
  std::optional<stats::Estimate> figure;  ///< Its objective, if it is timed() and has that; also when it is unsafe.

  [[nodiscard]] bool timed() const { return verdict != nullptr && has_time(*verdict); }
  [[nodiscard]] bool unsafe() const { return verdict != nullptr && verdict->unsafe_candidate; }
  [[nodiscard]] bool not_run() const { return verdict != nullptr && verdict->status == Status::kNotRun; }
  [[nodiscard]] bool failed() const { return !not_run() && (verdict == nullptr || verdict->status != Status::kOk); }
  /// Only with a `figure`, which every entry has that has a rank.
  [[nodiscard]] double value() const { return figure.value().value; }
};

struct Standings {
  Metric objective;
  std::vector<Metric> others;  ///< The run's other metrics, without hardware counters.
  const Verdict* winner = nullptr;
  const Verdict* start = nullptr;  ///< Null unless it has a time.
  /// The winner, its ties, the others that can win by their scores, and then the rest in the file's order.
  std::vector<Entry> entries;
  std::size_t ranked = 0;  ///< So many of the first entries have a rank.
  std::size_t ties = 0;
  /// Each dimension with the values that were tried, in order.
  std::vector<Dimension> dimensions;
};

Standings standings_of(const Verdicts& verdicts);

/// "winner", "tie", "unsafe", "unchecked" and the timing flags that apply, separated by commas.
std::string marks_of(const Entry& entry, const Standings& standings);

struct Rates {
  std::optional<double> gb_per_s;
  std::optional<double> gflop_per_s;
  std::optional<double> share_of_bandwidth;  ///< Of the peak; above 1 when the data stays in a cache.
};

/// From the work that the spec declares; `verdict` has a time.
Rates rates_of(const Verdicts& verdicts, const Verdict& verdict);

}  // namespace ptxtune::report
