#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "search/surrogate.hpp"
#include "search/walk.hpp"

namespace ptxtune::search {

/// The points among which the model chooses, with its predictions for them.
class Pool {
 public:
  /// Gives a point as the surrogate's features read it.
  using Extend = std::function<space::Point(const space::Point&)>;

  Pool(Surrogate surrogate, Extend extend) : surrogate_(std::move(surrogate)), extend_(std::move(extend)) {}

  Surrogate& surrogate() { return surrogate_; }
  [[nodiscard]] std::size_t size() const { return points_.size(); }

  /// The surrogate's number for a point, which is added unless it is here.
  std::size_t candidate(const space::Point& point);
  /// Adds those that are not `taken`.
  void offer(const std::vector<space::Point>& points, const PointSet& taken);
  /// True the first time for each point.
  bool mark_explored(const space::Point& point) { return explored_.insert(point).second; }

  /// The deviations between a candidate's expected score and a clear win; lower is better.
  [[nodiscard]] float doubts(std::size_t candidate) const;
  /// The point with the fewest doubts that is not `taken`, a set that only grows.
  std::optional<space::Point> most_promising(const PointSet& taken);
  /// `count` such points, best first.
  [[nodiscard]] std::vector<space::Point> leading(const PointSet& taken, std::size_t count) const;

 private:
  Surrogate surrogate_;
  Extend extend_;
  std::vector<space::Point> points_;  ///< By the surrogate's candidate number.
  std::vector<std::size_t> open_;     ///< Candidates that are not known to be taken.
  std::unordered_map<space::Point, std::size_t, space::PointHash> numbers_;
  PointSet explored_;
};

}  // namespace ptxtune::search
