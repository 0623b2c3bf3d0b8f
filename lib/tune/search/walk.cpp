#include "search/walk.hpp"

#include <algorithm>
#include <map>

namespace ptxtune::search {
namespace {

/// Keeps a listed space within about 4 million indices.
std::size_t most_listed(const space::Space& space) { return 4'000'000 / (space.dimensions().size() + 14); }

}  // namespace

std::optional<space::Point> OrderedWalk::next(const PointSet& taken) {
  if (!std::exchange(started_, true)) cursor_ = space_.first();
  while (cursor_ && taken.contains(*cursor_)) cursor_ = space_.next(*cursor_);
  return cursor_ ? std::exchange(cursor_, space_.next(*cursor_)) : std::nullopt;
}

RandomWalk::RandomWalk(const space::Space& space, std::uint64_t seed, std::size_t sharers)
    : space_(space), rng_(seed), left_(space.list(most_listed(space) / sharers)), remainder_(space) {}

std::optional<space::Point> RandomWalk::next(const PointSet& taken) {
  if (!left_) {
    constexpr int kTries = 32;
    for (int i = 0; i < kTries; ++i)
      if (space::Point point = space_.sample(rng_); !taken.contains(point)) return point;
    return remainder_.next(taken);
  }
  while (!left_->empty()) {
    std::swap((*left_)[rng_.below(left_->size())], left_->back());
    space::Point point = std::move(left_->back());
    left_->pop_back();
    if (!taken.contains(point)) return point;
  }
  return std::nullopt;
}

std::vector<space::Point> RandomWalk::upcoming(const PointSet& taken, std::size_t count) const {
  space::Rng rng = rng_;
  std::vector<space::Point> points;
  std::map<std::size_t, std::size_t> moved;
  const auto at = [&](std::size_t i) -> std::size_t& { return moved.try_emplace(i, i).first->second; };
  for (std::size_t i = 0; i < count && (!left_ || i < left_->size()); ++i) {
    const std::size_t last = left_ ? left_->size() - 1 - i : 0;
    if (left_) std::swap(at(rng.below(last + 1)), at(last));
    space::Point point = left_ ? (*left_)[at(last)] : space_.sample(rng);
    if (!taken.contains(point) && std::ranges::find(points, point) == points.end()) points.push_back(std::move(point));
  }
  return points;
}

std::vector<space::Point> RandomWalk::preview(std::size_t count) {
  std::vector<space::Point> points;
  if (!left_) {
    // A sample may take a long walk, and covers next to nothing of such a space anyway.
    constexpr std::size_t kSampledShare = 16;
    constexpr std::size_t kFewestSampled = 128;
    while (points.size() < std::max(count / kSampledShare, kFewestSampled)) points.push_back(space_.sample(rng_));
    return points;
  }
  for (std::size_t i = 0; i < std::min(count, left_->size()); ++i) {
    std::swap((*left_)[i], (*left_)[i + rng_.below(left_->size() - i)]);
    points.push_back((*left_)[i]);
  }
  return points;
}

}  // namespace ptxtune::search
