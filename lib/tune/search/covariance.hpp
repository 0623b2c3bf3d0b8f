#pragma once

#include <vector>

#include "search/features.hpp"
#include "space/point.hpp"

namespace ptxtune::search {

/// A belief that scores rise or fall in proportion to one feature.
struct Trend {
  std::size_t feature = 0;
  float centre = 0;  ///< The coordinate at which it adds nothing.
  float slope = 0;   ///< As expected before any score is seen.
  float doubt = 0;   ///< The variance of that slope.
};

/// How alike the scores of two points are expected to be: a rational quadratic function of their weighted distance.
struct Covariance {
  explicit Covariance(const std::vector<Feature>& features);

  /// Between `point` and each row of `table`, padded.
  [[nodiscard]] std::vector<float> with(const space::Point& point, const FeatureTable& table) const;
  /// Of a point with itself, without noise.
  [[nodiscard]] float variance() const;
  /// The same with the doubt about the trends. `table` gives the features.
  [[nodiscard]] float variance(const space::Point& point, const FeatureTable& table) const;
  /// The score that the trends alone predict.
  [[nodiscard]] float expected(const space::Point& point, const FeatureTable& table) const;

  std::vector<float> weights;  ///< By feature.
  float signal = 1;
  float noise;
  std::vector<Trend> trends;
};

/// Moves the weights, the signal and the noise towards those under which the scores are most likely, held back by a
/// prior so that a few points cannot mislead it.
void fit(Covariance& covariance, const std::vector<Feature>& features, const std::vector<space::Point>& points,
         const std::vector<float>& scores, int steps);

}  // namespace ptxtune::search
