#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "search/history.hpp"
#include "search/prior.hpp"
#include "space/space.hpp"

namespace ptxtune::search {

class Strategy {
 public:
  virtual ~Strategy() = default;
  /// A legal point that is not in `history`; nothing only when there is none. The caller adds it to the history.
  virtual std::optional<space::Point> propose(const History& history) = 0;
  /// Untried points that a strategy which learns may well propose soon, best first.
  [[nodiscard]] virtual std::vector<space::Point> likely(const History& /*history*/, std::size_t /*count*/) const {
    return {};
  }
};

/// In the space's own order.
class ExhaustiveStrategy : public Strategy {
 public:
  explicit ExhaustiveStrategy(space::Space space) : space_(std::move(space)) {}
  std::optional<space::Point> propose(const History& history) override;

 private:
  space::Space space_;
  bool started_ = false;
  std::optional<space::Point> cursor_;
};

/// Without replacement: a shuffle of a space that is small enough to list, and samples of any other.
class RandomStrategy : public Strategy {
 public:
  RandomStrategy(const space::Space& space, std::uint64_t seed);
  std::optional<space::Point> propose(const History& history) override;

  /// What propose() would give next, less the points that are tried.
  [[nodiscard]] std::vector<space::Point> upcoming(const History& history, std::size_t count) const;
  /// Up to `count` random points, most of them untried, which stay available to propose().
  std::vector<space::Point> preview(std::size_t count);

 private:
  space::Space space_;
  space::Rng rng_;
  std::optional<std::vector<space::Point>> left_;
  ExhaustiveStrategy remainder_;
};

/// Learns from the outcomes so far. After four at random, a Gaussian process predicts every candidate's score with its
/// uncertainty, and the next proposal is the one likeliest to beat the best so far by a clear margin.
///
/// - Scores blend a result's rank with its speed relative to the best. Failures rank last, so the search learns to
///   avoid them, and no extreme time distorts it.
/// - Two values of a dimension are compared by their order, by whether they are equal, and for integers by the power of
///   two that divides them. How much each of these matters is fitted to the results as they come.
/// - Candidates are some 2,000 random configurations, and the neighbours of the best and the most promising ones. Where
///   constraints tie dimensions together, a neighbour changes several at once.
/// - A proposal that is still compiling counts as having turned out as predicted, which steers the next ones elsewhere.
/// - Past 320 results it learns from the best, the latest and a random share of the rest, and refits whenever a tenth
///   more have come, so its cost stays small.
/// - With a prior nothing is tried at random: its favourite comes first, and the process takes over at once.
std::unique_ptr<Strategy> make_model_strategy(const space::Space& space, std::uint64_t seed, Prior prior);

}  // namespace ptxtune::search
