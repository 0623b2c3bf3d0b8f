#include "search/scores.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>

namespace ptxtune::search {
namespace {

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

std::vector<float> scores_of(const std::vector<double>& merits) {
  std::vector<double> sorted = merits;
  std::ranges::sort(sorted, std::greater());
  std::vector<double> by_rank;
  std::vector<double> by_merit;
  for (const double merit : merits) {
    const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), merit, std::greater());
    const auto twice_rank = static_cast<double>((first - sorted.begin()) + (last - sorted.begin()));
    const double share = twice_rank / 2 / static_cast<double>(sorted.size());
    by_rank.push_back(normal_score(share));
    by_merit.push_back(-merit);
  }
  // Ranks keep the bad end informative; merits tell a real gain from noise at the good end.
  standardise(by_rank);
  standardise(by_merit);
  std::vector<double> scores(merits.size());
  for (std::size_t i = 0; i < scores.size(); ++i) scores[i] = by_rank[i] + by_merit[i];
  standardise(scores);
  return {scores.begin(), scores.end()};
}

}  // namespace ptxtune::search
