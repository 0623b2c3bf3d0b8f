#include "search/pool.hpp"

#include <algorithm>
#include <limits>

namespace ptxtune::search {
namespace {

/// In deviations of the scores. Asking for a clear gain keeps the search from polishing dimensions that do not matter.
constexpr float kMargin = 0.3F;

}  // namespace

std::size_t Pool::candidate(const space::Point& point) {
  const auto [place, added] = numbers_.try_emplace(point, points_.size());
  if (added) {
    surrogate_.add_candidate(extend_(point));
    open_.push_back(points_.size());
    points_.push_back(point);
  }
  return place->second;
}

void Pool::offer(const std::vector<space::Point>& points, const PointSet& taken) {
  for (const space::Point& point : points)
    if (!taken.contains(point)) candidate(point);
}

float Pool::doubts(std::size_t candidate) const {
  return (surrogate_.mean(candidate) - (surrogate_.best_score() - kMargin)) / surrogate_.deviation(candidate);
}

std::optional<space::Point> Pool::most_promising(const PointSet& taken) {
  while (!open_.empty()) {
    std::size_t* best = open_.data();
    float fewest = std::numeric_limits<float>::infinity();
    for (std::size_t& candidate : open_) {
      if (const float own = doubts(candidate); own < fewest) {
        fewest = own;
        best = &candidate;
      }
    }
    if (!taken.contains(points_[*best])) return points_[*best];
    *best = open_.back();
    open_.pop_back();
  }
  return std::nullopt;
}

std::vector<space::Point> Pool::leading(const PointSet& taken, std::size_t count) const {
  std::vector<std::pair<float, std::size_t>> heap;
  heap.reserve(open_.size());
  for (const std::size_t candidate : open_) heap.emplace_back(-doubts(candidate), candidate);
  std::ranges::make_heap(heap);
  std::vector<space::Point> points;
  for (; points.size() < count && !heap.empty(); heap.pop_back()) {
    std::ranges::pop_heap(heap);
    if (!taken.contains(points_[heap.back().second])) points.push_back(points_[heap.back().second]);
  }
  return points;
}

}  // namespace ptxtune::search
