#include "search/guide.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "search/translation.hpp"

namespace ptxtune::search {

std::vector<Config> best_first(const space::Space& space, const std::vector<Earlier>& earlier, std::size_t count) {
  std::map<space::Point, float> speeds;
  for (const Earlier& run : earlier)
    for (const EarlierPoint& result : translate(space.dimensions(), run).points)
      if (result.speed > 0 && space.contains(result.point)) speeds[result.point] += result.speed;
  std::vector<std::pair<space::Point, float>> sorted(speeds.begin(), speeds.end());
  std::stable_sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  std::vector<Config> configs;
  for (std::size_t i = 0; i < std::min(count, sorted.size()); ++i) configs.push_back(space.config(sorted[i].first));
  return configs;
}

std::vector<Earlier> runs_at(const ProblemValues& problem, const std::vector<Earlier>& earlier) {
  std::vector<Earlier> same;
  for (const Earlier& run : earlier)
    if (!problem.empty() && run.problem == problem) same.push_back(run);
  return same;
}

}  // namespace ptxtune::search
