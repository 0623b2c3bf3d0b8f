#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_set>
#include <utility>
#include <vector>

#include "space/space.hpp"

namespace ptxtune::search {

using PointSet = std::unordered_set<space::Point, space::PointHash>;

/// An order in which to visit a space.
class Walk {
 public:
  virtual ~Walk() = default;
  /// A legal point that is not `taken`; nothing only when there is none. The caller adds it to those.
  virtual std::optional<space::Point> next(const PointSet& taken) = 0;
};

/// In the space's own order. It never comes back to a point, so its own need not be added to the taken.
class OrderedWalk final : public Walk {
 public:
  explicit OrderedWalk(space::Space space) : space_(std::move(space)) {}
  std::optional<space::Point> next(const PointSet& taken) override;

 private:
  space::Space space_;
  bool started_ = false;
  std::optional<space::Point> cursor_;
};

/// Without replacement: a shuffle of a space that is small enough to list, and samples of any other.
class RandomWalk final : public Walk {
 public:
  /// `sharers` walks share the memory for lists.
  RandomWalk(const space::Space& space, std::uint64_t seed, std::size_t sharers = 1);
  std::optional<space::Point> next(const PointSet& taken) override;

  /// What next() would give, less the points that are taken.
  [[nodiscard]] std::vector<space::Point> upcoming(const PointSet& taken, std::size_t count) const;
  /// Up to `count` random points, most of them not taken, which stay available to next().
  std::vector<space::Point> preview(std::size_t count);

 private:
  space::Space space_;
  space::Rng rng_;
  std::optional<std::vector<space::Point>> left_;
  OrderedWalk remainder_;
};

}  // namespace ptxtune::search
