#include "search/scores.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ptxtune::search {
namespace {

double time_or_infinity(const Trial& trial) { return trial.outcome.value_or(std::numeric_limits<double>::infinity()); }

/// Tukey's lambda quantile at 1/8, which has the shape of the normal one and needs only square roots.
double normal_score(double share) {
  const auto eighth_root = [](double x) { return std::sqrt(std::sqrt(std::sqrt(x))); };
  return eighth_root(share) - eighth_root(1 - share);
}

void standardise(std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  for (const double value : values) mean += value / count;
  double variance = 1e-12;
  for (const double value : values) variance += (value - mean) * (value - mean) / count;
  for (double& value : values) value = (value - mean) / std::sqrt(variance);
}

}  // namespace

std::vector<std::size_t> ranked(const History& history, std::vector<std::size_t> trials) {
  std::stable_sort(trials.begin(), trials.end(), [&](std::size_t a, std::size_t b) {
    return time_or_infinity(history[a]) < time_or_infinity(history[b]);
  });
  return trials;
}

std::vector<float> scores_of(const History& history, const std::vector<std::size_t>& trials) {
  std::vector<double> times;
  times.reserve(trials.size());
  for (const std::size_t trial : trials) times.push_back(time_or_infinity(history[trial]));
  std::vector<double> sorted = times;
  std::sort(sorted.begin(), sorted.end());
  std::vector<double> by_rank;
  std::vector<double> by_speed;
  for (const double time : times) {
    const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), time);
    const auto twice_rank = static_cast<double>((first - sorted.begin()) + (last - sorted.begin()));
    const double share = twice_rank / 2 / static_cast<double>(sorted.size());
    by_rank.push_back(normal_score(share));
    by_speed.push_back(time == sorted.front() ? -1 : -sorted.front() / time);
  }
  // Ranks keep the slow end informative; speeds tell a real gain from noise at the fast end.
  standardise(by_rank);
  standardise(by_speed);
  std::vector<double> scores(times.size());
  for (std::size_t i = 0; i < scores.size(); ++i) scores[i] = by_rank[i] + by_speed[i];
  standardise(scores);
  return {scores.begin(), scores.end()};
}

}  // namespace ptxtune::search
