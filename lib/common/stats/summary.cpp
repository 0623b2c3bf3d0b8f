#include "stats/summary.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace ptxtune::stats {
namespace {

std::vector<double> sorted_copy(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::sort(sorted.begin(), sorted.end());
  return sorted;
}

double sorted_quantile(const std::vector<double>& sorted, double fraction) {
  const double rank = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], rank - std::floor(rank));
}

struct Interval {
  double lo = 0;
  double hi = 0;
};

/// The distribution-free interval of the median at `z` standard scores.
Interval sorted_interval(const std::vector<double>& sorted, double z) {
  const auto n = static_cast<double>(sorted.size());
  const double reach = z / 2 * std::sqrt(n);
  const auto at = [&](double rank) { return sorted[static_cast<std::size_t>(std::clamp(rank, 0.0, n - 1))]; };
  return {at(std::floor(n / 2 - reach)), at(std::ceil(n / 2 + reach))};
}

}  // namespace

Summary summarize(std::span<const double> times_ms) {
  if (times_ms.empty()) return {};
  std::vector<double> kept = sorted_copy(times_ms);
  const double lower = sorted_quantile(kept, 0.25);
  const double upper = sorted_quantile(kept, 0.75);
  const double fence = 1.5 * (upper - lower);
  const std::size_t rejected = std::erase_if(kept, [&](double t) { return t < lower - fence || t > upper + fence; });
  const Interval interval = sorted_interval(kept, 1.96);
  return {.n = kept.size(),
          .outliers_rejected = rejected,
          .median_ms = sorted_quantile(kept, 0.5),
          .ci95_lo_ms = interval.lo,
          .ci95_hi_ms = interval.hi,
          .min_ms = kept.front(),
          .max_ms = kept.back(),
          .mean_ms = std::accumulate(kept.begin(), kept.end(), 0.0) / static_cast<double>(kept.size())};
}

double quantile(std::span<const double> values, double fraction) {
  return sorted_quantile(sorted_copy(values), fraction);
}

bool tied(const Estimate& a, const Estimate& b) {
  const bool overlap = a.lo <= b.hi && b.lo <= a.hi;
  return overlap || std::abs(a.value - b.value) <= kTieFraction * std::min(a.value, b.value);
}

}  // namespace ptxtune::stats
