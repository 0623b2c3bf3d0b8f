#include "search/pool.hpp"

#include <limits>

namespace ptxtune::search {

void Pool::offer(const std::vector<space::Point>& points, const History& history) {
  for (const space::Point& point : points) {
    if (history.has(point) || !offered_.insert(point).second) continue;
    surrogate_.add_candidate(prior_->hinted(point));
    open_.push_back(points_.size());
    points_.push_back(point);
  }
}

std::optional<space::Point> Pool::most_promising(float margin, const History& history) {
  const float target = surrogate_.best_score() - margin;
  while (!open_.empty()) {
    std::size_t* best = open_.data();
    float fewest_deviations = std::numeric_limits<float>::infinity();
    for (std::size_t& candidate : open_) {
      const float deviations = (surrogate_.mean(candidate) - target) / surrogate_.deviation(candidate);
      if (deviations < fewest_deviations) {
        fewest_deviations = deviations;
        best = &candidate;
      }
    }
    if (!history.has(points_[*best])) return points_[*best];
    *best = open_.back();
    open_.pop_back();
  }
  return std::nullopt;
}

}  // namespace ptxtune::search
