#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "diff/comparable.hpp"
#include "diff/noise.hpp"
#include "report/standings.hpp"

namespace ptxtune::report {

struct DiffOptions {
  double threshold = 0.03;  ///< As a fraction, like the next.
  double run_noise = kDefaultRunNoise;
  bool across_devices = false;
  bool fail_on_inconclusive = false;
  bool accepts_new_answers = false;
};

/// In the order in which they are listed.
enum class Change { kNewlyFailing, kSlower, kNewlyFixed, kFaster, kInconclusive, kSame, kStillFailing };

/// The new value of the objective over the old, with its interval.
struct Ratio {
  double value = 1;
  double lo = 1;
  double hi = 1;
};

struct Comparison {
  Entry before;
  Entry after;
  Change change = Change::kSame;
  std::optional<Ratio> ratio;  ///< When both have the objective.
  bool regression = false;
  bool can_fail = false;           ///< A slow-down here would be a regression.
  bool may_hide_slowdown = false;  ///< It is inconclusive, though slower than recorded clocks explain.
  std::string remark;              ///< Why it is inconclusive, does not count, or fails.
};

/// It points into the verdicts that were compared.
struct VerdictDiff {
  std::string title;
  DiffOptions options;
  Metric objective;            ///< What is judged.
  std::vector<Metric> others;  ///< Of either run. They are only shown.
  double run_noise = 0;
  /// The old run's best against the new run's, which may be another candidate. Empty when either has none.
  std::optional<Comparison> best;
  std::optional<Comparison> start;  ///< Likewise, where both runs have one.
  std::vector<std::string> changed_answers;
  /// What could not be judged, in words. With any, the diff does not pass.
  std::vector<std::string> undecided;
  bool winner_lost = false;          ///< The old run has a winner, and the new one has no candidate that can win.
  std::vector<Comparison> compared;  ///< Regressions first, then by kind of change, the largest first.
  std::vector<Entry> only_old;
  std::vector<Entry> only_new;
  std::vector<std::string> warnings;

  [[nodiscard]] std::size_t count(Change change) const;
  [[nodiscard]] bool has_unaccepted_answers() const { return !changed_answers.empty() && !options.accepts_new_answers; }
  [[nodiscard]] bool regression() const;
  /// The inconclusive comparisons that could have been regressions, `best` first.
  [[nodiscard]] std::vector<const Comparison*> open_questions() const;
};

/// Throws InputError when the runs cannot be compared, or have no candidate in common.
VerdictDiff diff_verdicts(const NamedRun& before, const NamedRun& after, const DiffOptions& options = {});

}  // namespace ptxtune::report
