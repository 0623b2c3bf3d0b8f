#include "supervisor/race_rules.hpp"

#include <algorithm>
#include <cmath>

#include "stats/summary.hpp"

namespace ptxtune::supervisor {
namespace {

/// The standard error of a median, as a fraction of it.
double relative_error(const Standing& standing) {
  return 1.2533 * standing.spread / std::sqrt(static_cast<double>(standing.samples));
}

}  // namespace

double relative_spread(std::span<const double> times) {
  if (times.size() < 2) return 0;
  const double middle = stats::median(times);
  if (middle <= 0) return 0;
  // With enough samples, the quartiles give the spread without the odd interrupted one.
  if (times.size() >= 12) return (stats::quantile(times, 0.75) - stats::quantile(times, 0.25)) / 1.349 / middle;
  double squares = 0;
  for (const double time : times) squares += (time - middle) * (time - middle);
  return std::sqrt(squares / static_cast<double>(times.size() - 1)) / middle;
}

bool clearly_slower(const Standing& other, const Standing& leader, std::size_t rounds) {
  constexpr double kFirstRoundMargin = 0.08;
  constexpr double kStandardErrors = 4;
  const double margin = stats::kTieFraction + kFirstRoundMargin / static_cast<double>(rounds * rounds) +
                        kStandardErrors * std::hypot(relative_error(other), relative_error(leader));
  return other.median_ms > leader.median_ms * (1 + margin);
}

bool resolved(const Standing& standing) { return relative_error(standing) < stats::kTieFraction / 8; }

bool stable(std::span<const double> times) {
  constexpr std::size_t kFewest = 12;
  constexpr std::size_t kWindow = 8;
  if (times.size() < kFewest) return false;
  const stats::Summary summary = stats::summarize(times);
  if (summary.ci95_hi_ms - summary.ci95_lo_ms <= stats::kTieFraction * summary.median_ms) return true;
  if (times.size() < kFewest + kWindow) return false;
  const double latest = stats::median(times);
  for (std::size_t count = times.size() - kWindow; count < times.size(); ++count) {
    if (std::abs(stats::median(times.first(count)) - latest) > 2 * stats::kTieFraction * latest) return false;
  }
  return true;
}

}  // namespace ptxtune::supervisor
