#include "search/covariance.hpp"

#include <algorithm>
#include <cmath>

#include "search/cholesky.hpp"
#include "search/lanes.hpp"

namespace ptxtune::search {
namespace {

/// The variance of the unknown level that all scores share.
constexpr float kLevelVariance = 0.5F;
constexpr float kUsualNoise = 0.01F;
constexpr float kLeastNoise = 0.002F;

/// The covariance falls as the fourth power of this, which is close to exp(-distance) but needs no libm.
template <typename Floats>
Floats nearness(Floats distance) {
  return 1.0F / (1.0F + distance * 0.25F);
}

using Matrix = std::vector<std::vector<float>>;

/// The columns of the inverse of L. The dot product of two is an element of the inverse covariance matrix.
Matrix inverse_columns(const Cholesky& factor) {
  Matrix columns(factor.size(), std::vector<float>(padded(factor.size())));
  for (std::size_t row = 0; row < factor.size(); ++row)
    for (std::size_t column = 0; column <= row; ++column)
      columns[column][row] = factor.solve_next(row, row == column ? 1.0F : 0.0F, columns[column].data());
  return columns;
}

/// The slope of the log likelihood along the logarithm of each weight, then of the signal and the noise.
std::vector<float> likelihood_slopes(const Covariance& covariance, const FeatureTable& table,
                                     const std::vector<space::Point>& points, const std::vector<float>& scores) {
  const std::size_t count = points.size();
  Cholesky factor;
  for (const space::Point& point : points)
    factor.add_row(covariance.with(point, table), covariance.variance(point, table) + covariance.noise,
                   covariance.noise);
  const Matrix inverse = inverse_columns(factor);
  const std::vector<float> whitened = factor.solve(scores);
  std::vector<float> influence;
  influence.reserve(count);
  for (const std::vector<float>& column : inverse) influence.push_back(dot(column.data(), whitened.data(), count));

  const std::size_t features = covariance.weights.size();
  std::vector<float> slopes(features + 2);
  std::vector<float> factors(padded(count));
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t zeros = i / (2 * kLanes) * (2 * kLanes);
    const auto surprise = [&](std::size_t j) {
      return influence[i] * influence[j] - dot(&inverse[i][zeros], &inverse[j][zeros], count - zeros);
    };
    const std::vector<float> distances = table.distances(points[i], covariance.weights);
    for (std::size_t j = 0; j < i; ++j) {
      const float near = nearness(distances[j]);
      const float term = surprise(j) * covariance.signal * (near * near) * (near * near);
      slopes[features] += term;
      factors[j] = -term * near;
    }
    for (std::size_t f = 0; f < features; ++f)
      slopes[f] += covariance.weights[f] * table.weighted_differences(f, i, factors.data());
    slopes[features] += surprise(i) * covariance.signal / 2;
    slopes[features + 1] += surprise(i) * covariance.noise / 2;
  }
  return slopes;
}

/// A positive parameter that climbs by factors, which grow while the slope keeps its sign and shrink when it turns.
struct Climber {
  void climb(float likelihood_slope) {
    const float ratio = std::sqrt(*value / usual);
    const float slope = likelihood_slope - (ratio - 1 / ratio);
    stride = slope * last_slope < 0 ? stride / 2 : std::min(stride * 1.2F, 1.0F);
    *value = slope > 0 ? *value * (1 + stride) : *value / (1 + stride);
    last_slope = slope;
  }

  float* value;
  float usual;
  float stride = 0.3F;
  float last_slope = 0;
};

/// The more dimensions there are, the less each is expected to matter.
float weight_scale(const std::vector<Feature>& features) {
  float sum = 0;
  for (const Feature& feature : features) sum += feature.usual_weight;
  constexpr float kUsualTotal = 4;
  return kUsualTotal / std::max(sum, 4.0F);
}

}  // namespace

Covariance::Covariance(const std::vector<Feature>& features) : noise(kUsualNoise) {
  const float scale = weight_scale(features);
  for (const Feature& feature : features) weights.push_back(feature.usual_weight * scale);
}

std::vector<float> Covariance::with(const space::Point& point, const FeatureTable& table) const {
  std::vector<float> values = table.distances(point, weights);
  const float level = kLevelVariance;
  for (std::size_t i = 0; i < values.size(); i += kLanes) {
    const Lanes near = nearness(load(&values[i]));
    store(&values[i], level + signal * (near * near) * (near * near));
  }
  for (const Trend& trend : trends) {
    const float factor = trend.doubt * (table.coordinate(trend.feature, point) - trend.centre);
    const std::vector<float>& column = table.column(trend.feature);
    for (std::size_t i = 0; i < values.size(); i += kLanes)
      store(&values[i], load(&values[i]) + factor * (load(&column[i]) - trend.centre));
  }
  return values;
}

float Covariance::variance() const { return kLevelVariance + signal; }

float Covariance::variance(const space::Point& point, const FeatureTable& table) const {
  float sum = variance();
  for (const Trend& trend : trends) {
    const float offset = table.coordinate(trend.feature, point) - trend.centre;
    sum += trend.doubt * offset * offset;
  }
  return sum;
}

float Covariance::expected(const space::Point& point, const FeatureTable& table) const {
  float sum = 0;
  for (const Trend& trend : trends) sum += trend.slope * (table.coordinate(trend.feature, point) - trend.centre);
  return sum;
}

void fit(Covariance& covariance, const std::vector<Feature>& features, const std::vector<space::Point>& points,
         const std::vector<float>& scores, int steps) {
  FeatureTable table(features);
  for (const space::Point& point : points) table.add(point);
  std::vector<float> surprises = scores;
  for (std::size_t i = 0; i < points.size(); ++i) surprises[i] -= covariance.expected(points[i], table);
  const Covariance usual(features);
  std::vector<Climber> climbers;
  climbers.reserve(features.size() + 2);
  for (std::size_t f = 0; f < features.size(); ++f) climbers.push_back({&covariance.weights[f], usual.weights[f]});
  climbers.push_back({&covariance.signal, usual.signal});
  climbers.push_back({&covariance.noise, usual.noise});
  for (int step = 0; step < steps; ++step) {
    const std::vector<float> slopes = likelihood_slopes(covariance, table, points, surprises);
    for (std::size_t i = 0; i < climbers.size(); ++i) climbers[i].climb(slopes[i]);
    covariance.noise = std::max(covariance.noise, kLeastNoise);
  }
}

}  // namespace ptxtune::search
