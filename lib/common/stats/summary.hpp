#pragma once

#include <cstddef>
#include <span>

namespace ptxtune::stats {

/// A figure with its 95% interval, which is the figure alone where its noise is not known.
struct Estimate {
  double value = 0;
  double lo = 0;
  double hi = 0;
  bool operator==(const Estimate&) const = default;
};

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

  [[nodiscard]] Estimate median() const { return {median_ms, ci95_lo_ms, ci95_hi_ms}; }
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

/// True when the intervals overlap or the values are within kTieFraction.
bool tied(const Estimate& a, const Estimate& b);
inline bool tied(const Summary& a, const Summary& b) { return tied(a.median(), b.median()); }

}  // namespace ptxtune::stats
