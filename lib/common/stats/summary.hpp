#pragma once

#include <cstddef>
#include <span>

namespace ptxtune::stats {

/// All figures but `outliers_rejected` describe the samples that are kept.
struct Summary {
  std::size_t n = 0;
  std::size_t outliers_rejected = 0;
  double median_ms = 0;
  double ci95_lo_ms = 0;
  double ci95_hi_ms = 0;
  double min_ms = 0;
  double max_ms = 0;
  double mean_ms = 0;
  bool operator==(const Summary&) const = default;
};

/// Drops samples more than 1.5 interquartile ranges outside the quartiles, and takes the median's interval from ranks
/// n/2 ± 0.98·√n. No samples give n = 0.
Summary summarize(std::span<const double> times_ms);

/// Linear interpolation between ranks; `values` is not empty and need not be sorted.
double quantile(std::span<const double> values, double fraction);
inline double median(std::span<const double> values) { return quantile(values, 0.5); }

/// Medians this close, as a fraction of the smaller, are a tie whatever their intervals.
inline constexpr double kTieFraction = 0.01;

/// True when the intervals overlap or the medians are within kTieFraction.
bool tied(const Summary& a, const Summary& b);

}  // namespace ptxtune::stats
