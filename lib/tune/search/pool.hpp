#pragma once

#include <cstddef>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "search/history.hpp"
#include "search/prior.hpp"
#include "search/surrogate.hpp"

namespace ptxtune::search {

/// The points among which the model chooses, with its predictions for them.
class Pool {
 public:
  /// `prior` has given the surrogate its features, and outlives the pool.
  Pool(Surrogate surrogate, Prior& prior) : surrogate_(std::move(surrogate)), prior_(&prior) {}

  Surrogate& surrogate() { return surrogate_; }
  [[nodiscard]] std::size_t size() const { return points_.size(); }

  /// Adds those that are neither tried nor here yet.
  void offer(const std::vector<space::Point>& points, const History& history);
  /// True the first time for each point.
  bool mark_explored(const space::Point& point) { return explored_.insert(point).second; }

  /// The untried point that is likeliest to beat the best score by `margin`.
  std::optional<space::Point> most_promising(float margin, const History& history);
  /// Of the untried points that are compiled and within `slack` deviations of `choice`, the best; or else `choice`.
  [[nodiscard]] space::Point compiled_instead(const space::Point& choice, float margin, float slack,
                                              const History& history) const;
  /// The `count` most promising, best first.
  [[nodiscard]] std::vector<space::Point> leading(std::size_t count, float margin, const History& history) const;

 private:
  /// The deviations between a candidate's expected score and a win by `margin`.
  [[nodiscard]] float doubts(std::size_t candidate, float margin) const {
    return (surrogate_.mean(candidate) - (surrogate_.best_score() - margin)) / surrogate_.deviation(candidate);
  }

  Surrogate surrogate_;
  Prior* prior_;
  std::vector<space::Point> points_;  ///< By the surrogate's candidate number.
  std::vector<std::size_t> open_;     ///< Candidates that are not known to be tried.
  std::unordered_map<space::Point, std::size_t, space::PointHash> offered_;
  std::unordered_set<space::Point, space::PointHash> explored_;
};

}  // namespace ptxtune::search
