#include "search/pool.hpp"

#include <algorithm>
#include <limits>

namespace ptxtune::search {

void Pool::offer(const std::vector<space::Point>& points, const History& history) {
  for (const space::Point& point : points) {
    if (history.has(point) || !offered_.emplace(point, points_.size()).second) continue;
    surrogate_.add_candidate(prior_->hinted(point));
    open_.push_back(points_.size());
    points_.push_back(point);
  }
}

std::optional<space::Point> Pool::most_promising(float margin, const History& history) {
  while (!open_.empty()) {
    std::size_t* best = open_.data();
    float fewest_deviations = std::numeric_limits<float>::infinity();
    for (std::size_t& candidate : open_) {
      const float deviations = doubts(candidate, margin);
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

space::Point Pool::compiled_instead(const space::Point& choice, float margin, float slack,
                                    const History& history) const {
  std::size_t best = offered_.at(choice);
  float fewest = doubts(best, margin) + slack;
  for (const space::Point& point : history.compiled()) {
    const auto found = offered_.find(point);
    if (found == offered_.end() || history.has(point) || doubts(found->second, margin) >= fewest) continue;
    best = found->second;
    fewest = doubts(best, margin);
  }
  return points_[best];
}

std::vector<space::Point> Pool::leading(std::size_t count, float margin, const History& history) const {
  std::vector<std::pair<float, std::size_t>> heap;
  heap.reserve(open_.size());
  for (const std::size_t candidate : open_) heap.emplace_back(-doubts(candidate, margin), candidate);
  std::ranges::make_heap(heap);
  std::vector<space::Point> points;
  for (; points.size() < count && !heap.empty(); heap.pop_back()) {
    std::ranges::pop_heap(heap);
    if (!history.has(points_[heap.back().second])) points.push_back(points_[heap.back().second]);
  }
  return points;
}

}  // namespace ptxtune::search
