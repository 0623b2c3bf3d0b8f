#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <string_view>

#include "formats/verdicts.hpp"

/// How far the ratio of two values of the objective strays when nothing has changed. Errors are standard deviations of
/// its logarithm, so 0.01 is about 1%.
namespace ptxtune::report {

/// Separate runs differ by at least this much, whatever their samples say: buffers land elsewhere and clocks move.
inline constexpr double kDefaultRunNoise = 0.01;
/// The chance that any interval of a diff misses its true ratio.
inline constexpr double kFamilyRisk = 0.01;

/// The old and the new verdict of a candidate, and its objective in each, which is above 0.
struct TimedPair {
  const Verdict* before;
  const Verdict* after;
  stats::Estimate was;
  stats::Estimate now;

  [[nodiscard]] double shift() const { return std::log(now.value / was.value); }
};

class NoiseModel {
 public:
  NoiseModel(std::span<const TimedPair> pairs, std::string_view objective, double least_run_noise);

  /// What more samples would remove.
  [[nodiscard]] double sampling_error(const TimedPair& pair) const;
  /// That, the noise between runs, and allowances for a very short kernel, a dropped one, and unlike batches.
  [[nodiscard]] double total_error(const TimedPair& pair) const;
  [[nodiscard]] double run_noise() const { return run_noise_; }

 private:
  [[nodiscard]] double scatter_of(std::span<const TimedPair> pairs) const;

  bool is_of_time_;    ///< Of other metrics, only the intervals are known, and not how they were sampled.
  double old_spread_;  ///< Of one sample, for the file's typical candidate.
  double new_spread_;
  double least_run_noise_;
  double run_noise_;
};

/// The standard score at which `comparisons` intervals all hold but for kFamilyRisk (Bonferroni).
double family_score(std::size_t comparisons);

}  // namespace ptxtune::report
