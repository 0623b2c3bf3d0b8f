#include "search/problem_grid.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "formats/sweep.hpp"

namespace ptxtune::search {

ProblemGrid::ProblemGrid(const std::vector<ProblemValues>& problems) : places_(problems.size()) {
  for (const std::string& name : swept_names(problems)) {
    std::set<DimValue> values;
    for (const ProblemValues& problem : problems) values.insert(problem.at(name));
    const Dimension& axis = axes_.emplace_back(Dimension{name, {values.begin(), values.end()}});
    for (std::size_t p = 0; p < problems.size(); ++p) {
      const auto found = std::ranges::lower_bound(axis.values, problems[p].at(name));
      places_[p].push_back(static_cast<std::uint32_t>(found - axis.values.begin()));
    }
  }
  while (neighbours_.size() < problems.size()) neighbours_.push_back(find_neighbours(neighbours_.size()));
}

std::size_t ProblemGrid::distance(std::size_t a, std::size_t b) const {
  std::size_t steps = 0;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    const auto [low, high] = std::minmax(places_[a][axis], places_[b][axis]);
    steps += std::holds_alternative<std::string>(axes_[axis].values.front()) ? std::min(high - low, 1U) : high - low;
  }
  return steps;
}

std::vector<std::size_t> ProblemGrid::find_neighbours(std::size_t problem) const {
  std::set<std::size_t> found;
  for (std::size_t side = 0; side < 2 * axes_.size(); ++side) {
    const std::uint32_t own = places_[problem][side / 2];
    std::optional<std::size_t> nearest;
    for (std::size_t p = 0; p < places_.size(); ++p) {
      const bool on_side = side % 2 == 0 ? places_[p][side / 2] < own : places_[p][side / 2] > own;
      if (on_side && (!nearest || distance(problem, p) < distance(problem, *nearest))) nearest = p;
    }
    if (nearest) found.insert(*nearest);
  }
  return {found.begin(), found.end()};
}

}  // namespace ptxtune::search
