#include "diff/noise.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "report/standings.hpp"

namespace ptxtune::report {
namespace {

constexpr double kMedianInefficiency = 1.2533;  // A median's standard error over a mean's, for normal samples.
constexpr double kMadToDeviation = 1.4826;
constexpr std::size_t kFewestSamples = 5;
constexpr std::size_t kFewestPairs = 8;
/// Assumed of a file in which no candidate has enough samples to show its spread.
constexpr double kUnknownSpread = 0.01;
/// A race screens with a smaller batch and on a colder GPU than it uses for finalists.
constexpr double kScreeningError = 0.03;
/// A real change also scatters the ratios, so the scatter may raise the noise only so far.
constexpr double kMostRunNoiseGrowth = 2;
/// Some configurations of a very short kernel are steady within a run, yet some 0.2 µs apart between runs on an H100.
/// Kernels this short get this many times the least run noise on top; longer ones get the same in microseconds.
constexpr double kShortKernelMs = 0.0035;
constexpr double kShortKernelNoise = 2;

double interval_error(const stats::Estimate& estimate) {
  return estimate.lo > 0 ? std::abs(std::log(estimate.hi / estimate.lo)) / (2 * 1.96) : 0;
}

double error_per_spread(const stats::Summary& summary) {
  return kMedianInefficiency / std::sqrt(static_cast<double>(std::max<std::size_t>(summary.n, 1)));
}

double typical_spread(std::span<const TimedPair> pairs, const Verdict* TimedPair::*side) {
  std::vector<double> spreads;
  for (const TimedPair& pair : pairs) {
    const stats::Summary& summary = *(pair.*side)->summary;
    if (summary.n >= kFewestSamples) spreads.push_back(interval_error(summary.median()) / error_per_spread(summary));
  }
  return spreads.empty() ? kUnknownSpread : stats::median(spreads);
}

/// A few samples may agree by luck, so no candidate counts as steadier than the typical one.
double median_error(const stats::Summary& summary, double spread) {
  return std::max(interval_error(summary.median()), spread * error_per_spread(summary));
}

/// The events' own time is shared by a sample's runs, so it does not cancel between unlike batches.
double batch_bias(const TimedPair& pair) {
  const auto share = [](const Verdict* verdict) { return event_overhead_ms(*verdict) / std::max(verdict->batch, 1U); };
  const double longer_ms = std::max(pair.before->summary->median_ms, pair.after->summary->median_ms);
  return std::abs(share(pair.before) - share(pair.after)) / longer_ms;
}

}  // namespace

NoiseModel::NoiseModel(std::span<const TimedPair> pairs, std::string_view objective, double least_run_noise)
    : is_of_time_(objective == kTimeMetric),
      old_spread_(typical_spread(pairs, &TimedPair::before)),
      new_spread_(typical_spread(pairs, &TimedPair::after)),
      least_run_noise_(least_run_noise),
      run_noise_(std::clamp(scatter_of(pairs), least_run_noise, kMostRunNoiseGrowth * least_run_noise)) {}

/// How the candidates' ratios scatter about their own middle, beyond what sampling explains. A change that slows them
/// all alike adds nothing to it.
double NoiseModel::scatter_of(std::span<const TimedPair> pairs) const {
  std::vector<double> shifts;
  std::vector<double> errors;
  for (const TimedPair& pair : pairs) {
    if (!fully_sampled(*pair.before) || !fully_sampled(*pair.after)) continue;
    shifts.push_back(pair.shift());
    errors.push_back(sampling_error(pair));
  }
  if (shifts.size() < kFewestPairs) return 0;
  const double middle = stats::median(shifts);
  for (double& shift : shifts) shift = std::abs(shift - middle);
  const double scatter = kMadToDeviation * stats::median(shifts);
  const double explained = stats::median(errors);
  return std::sqrt(std::max(0.0, scatter * scatter - explained * explained));
}

double NoiseModel::sampling_error(const TimedPair& pair) const {
  if (!is_of_time_) return std::hypot(interval_error(pair.was), interval_error(pair.now));
  return std::hypot(median_error(*pair.before->summary, old_spread_), median_error(*pair.after->summary, new_spread_));
}

double NoiseModel::total_error(const TimedPair& pair) const {
  const bool screened = !fully_sampled(*pair.before) || !fully_sampled(*pair.after);
  if (!is_of_time_) return std::hypot(sampling_error(pair), run_noise_, screened ? kScreeningError : 0);
  const double shortness = std::min(1.0, kShortKernelMs / pair.before->summary->median_ms);
  const double between_runs = std::hypot(run_noise_, kShortKernelNoise * least_run_noise_ * shortness);
  return std::hypot(sampling_error(pair), between_runs, screened ? kScreeningError : batch_bias(pair));
}

double family_score(std::size_t comparisons) {
  const double risk = kFamilyRisk / static_cast<double>(std::max<std::size_t>(comparisons, 1));
  double low = 0;
  double high = 10;
  while (high - low > 1e-9) {
    const double score = (low + high) / 2;
    (std::erfc(score / std::numbers::sqrt2) > risk ? low : high) = score;
  }
  return high;
}

}  // namespace ptxtune::report
