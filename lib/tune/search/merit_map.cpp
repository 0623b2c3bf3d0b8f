#include "search/merit_map.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "search/cholesky.hpp"
#include "search/lanes.hpp"

namespace ptxtune::search {
namespace {

/// Every candidate of a search may need a prediction from every run, which costs in proportion to this.
constexpr std::size_t kMostMapRows = 96;
constexpr int kMapFitSteps = 8;

/// All results, or else a selection that is densest among the best, where a search spends its tries.
std::vector<EarlierPoint> map_rows(const std::vector<EarlierPoint>& best_first) {
  const std::size_t count = std::min(best_first.size(), kMostMapRows);
  const std::size_t spare = best_first.size() - count;
  std::vector<EarlierPoint> rows;
  rows.reserve(count);
  for (std::size_t i = 0; i < count; ++i) rows.push_back(best_first[i + spare * i * i / (count * count)]);
  return rows;
}

}  // namespace

MeritMap::MeritMap(const std::vector<Dimension>& dimensions, Translation run)
    : run_(std::move(run)), features_(features_of(dimensions)) {
  measured_.reserve(run_.points.size());
  for (const EarlierPoint& result : run_.points) measured_.emplace(result.point, result.merit);
}

float MeritMap::merit(space::Point point) {
  for (std::size_t d = 0; d < point.size(); ++d)
    if (!run_.covers[d]) point[d] = 0;
  if (const auto found = measured_.find(point); found != measured_.end()) return found->second;
  if (!process_) process_ = fitted();
  const std::vector<float> covariances = process_->covariance.with(point, process_->rows);
  const float predicted = process_->level + dot(covariances.data(), process_->influences.data(), process_->rows.size());
  return std::clamp(predicted, 0.0F, 1.0F);
}

MeritMap::Process MeritMap::fitted() const {
  const std::vector<EarlierPoint> rows = map_rows(run_.points);
  const auto count = static_cast<float>(rows.size());
  Process process{Covariance(features_), FeatureTable(features_)};
  // As if one more result had failed, so that a run of a single result still prefers what is near it.
  for (const EarlierPoint& row : rows) process.level += row.merit / (count + 1);

  std::vector<space::Point> points;
  std::vector<float> offsets;
  float variance = 1e-6F;
  for (const EarlierPoint& row : rows) {
    points.push_back(row.point);
    offsets.push_back(row.merit - process.level);
    variance += offsets.back() * offsets.back() / count;
  }
  std::vector<float> scores = offsets;
  for (float& score : scores) score /= std::sqrt(variance);
  Covariance& covariance = process.covariance;
  fit(covariance, features_, points, scores, kMapFitSteps);

  Cholesky factor;
  for (const space::Point& point : points) {
    factor.add_row(covariance.with(point, process.rows), covariance.variance() + covariance.noise, covariance.noise);
    process.rows.add(point);
  }
  process.influences = factor.solve_both(offsets);
  return process;
}

}  // namespace ptxtune::search
