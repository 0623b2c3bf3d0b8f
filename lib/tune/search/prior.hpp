#pragma once

#include <cstddef>
#include <memory>
#include <unordered_map>
#include <vector>

#include "search/covariance.hpp"
#include "search/merit_map.hpp"
#include "space/space.hpp"

namespace ptxtune::search {

/// What earlier runs lead the model to expect.
///
/// They give each point some hints: its mean merit in all runs, and its merit in each. To the model a hint is one more
/// dimension, so points that were alike before are taken to be alike now. Scores also follow each hint along a trend.
/// The model learns the slopes from its own results, and so finds out which runs to believe.
///
/// Without runs there are no hints, and the model is exactly that of a cold search.
class Prior {
 public:
  /// Each run has points.
  Prior(const space::Space& space, std::vector<Translation> runs, space::Rng& rng);

  [[nodiscard]] bool empty() const { return maps_.empty(); }
  /// The legal points that were among the best in some run, by falling mean merit.
  [[nodiscard]] const std::vector<space::Point>& favourites() const { return favourites_; }

  /// Those of the space's dimensions, and then one for each hint.
  [[nodiscard]] const std::vector<Feature>& features() const { return features_; }
  /// The point as those features read it, with its hints appended.
  space::Point hinted(const space::Point& point);
  [[nodiscard]] std::size_t hinted_size() const { return dimensions_ + features_.size() - first_hint_; }

  /// scores_of() these merits, drawn together while they are too few to show how far merits vary.
  [[nodiscard]] std::vector<float> scores(const std::vector<double>& merits) const;
  /// One for each hint, in the unit of those scores. `anchors` are the hinted points that have those merits.
  std::vector<Trend> trends(const std::vector<double>& merits, std::vector<space::Point> anchors);

 private:
  void add_hint(float usual_weight);
  void choose_favourites(const space::Space& space, space::Rng& rng);

  std::size_t dimensions_;
  std::vector<Feature> features_;
  std::size_t first_hint_;  ///< Among the features.
  std::vector<std::unique_ptr<MeritMap>> maps_;
  std::vector<space::Point> favourites_;
  std::unordered_map<space::Point, space::Point, space::PointHash> hinted_;
};

}  // namespace ptxtune::search
