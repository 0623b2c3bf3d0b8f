#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "search/ledger.hpp"
#include "search/pool.hpp"
#include "search/prior.hpp"

namespace ptxtune::search {

/// Predicts outcomes at one problem. A Gaussian process gives every candidate's score with its uncertainty.
///
/// - It learns from that problem's results and, while they are few, from those of the nearest problems. Its features
///   are the dimensions' and the swept constants', so it finds out how far results carry.
/// - Scores blend a result's rank with its merit. Failures rank last, so the search learns to avoid them.
/// - Two values of a dimension are compared by their order, by whether they are equal, and for integers by the power of
///   two that divides them. How much each of these matters is fitted to the results as they come.
/// - Candidates are random configurations, and the neighbours of the best and the most promising ones. Where
///   constraints tie dimensions together, a neighbour changes several at once.
/// - A pending proposal counts as having turned out as predicted, which steers the next ones elsewhere.
/// - Past 320 results it learns from the best, the latest and a random share of the rest, and refits whenever a tenth
///   more have come, so its cost stays small.
class Forecast {
 public:
  Forecast(const Ledger& ledger, std::size_t problem, std::uint64_t seed, Prior prior);
  Forecast(const Forecast&) = delete;
  Forecast& operator=(const Forecast&) = delete;

  /// Takes in the ledger's news. False while tries are to be made at random.
  bool update();

  // These three follow an update() that gave true.
  /// The deviations between the point's expected score and a clear win; lower is better.
  float doubts(const space::Point& point);
  /// Its merit if it turns out somewhat better than expected.
  double hopeful_merit(const space::Point& point);
  /// The point of no spent row that has the fewest doubts.
  std::optional<space::Point> most_promising();

  /// A point of no spent row; nothing only when there is none.
  std::optional<space::Point> at_random() { return random_.next(column().spent); }
  /// Points of no spent row that may well come next, best first.
  [[nodiscard]] std::vector<space::Point> likely(std::size_t count) const;

 private:
  using Place = Ledger::Place;

  [[nodiscard]] const Ledger::Column& column() const { return ledger_.column(problem_); }
  [[nodiscard]] const space::Space& space() const { return ledger_.spaces()[problem_].space; }
  [[nodiscard]] bool is_young() const;
  [[nodiscard]] bool is_stale() const;
  /// True for an entry of a problem within `steps`, whose configuration is legal here.
  [[nodiscard]] bool is_near(Place place, std::size_t steps) const;
  /// At the problems that it learns from.
  [[nodiscard]] std::size_t proposed() const;
  /// A point of this problem's space, followed by its hints and the place of problem `at`.
  space::Point extended(const space::Point& point, std::size_t at);
  space::Point extended(Place place) { return extended(ledger_[{place.row, problem_}].point, place.problem); }
  [[nodiscard]] std::vector<double> merits() const;

  std::vector<Place> own_selection();
  void borrow();
  void refit();
  void learn();
  void rescore();
  void suppose_pending();
  bool explore_around(const space::Point& centre);

  const Ledger& ledger_;
  std::size_t problem_;
  Prior prior_;
  std::vector<Feature> features_;
  RandomWalk random_;
  space::Rng rng_;
  Covariance covariance_;
  std::optional<Pool> pool_;
  std::vector<Place> learned_;                            ///< What the pool's surrogate has observed.
  std::vector<std::pair<float, double>> merit_by_score_;  ///< Of those, by rising score.
  std::vector<Place> supposed_;
  std::size_t radius_ = 0;  ///< The distance of the farthest problems that it learns from.
  std::size_t most_learned_ = 0;
  std::size_t outcomes_seen_ = 0;
  std::size_t refit_at_ = 0;
};

}  // namespace ptxtune::search
