#pragma once

#include <cstddef>
#include <vector>

#include "base/config.hpp"
#include "space/point.hpp"

namespace ptxtune::search {

/// One way in which two points can differ. The difference grows with the gap between their coordinates, up to a gap of
/// 1; so coordinates that are whole numbers mean "same or not".
struct Feature {
  std::size_t dimension = 0;
  std::vector<float> coordinates;  ///< By value index.
  float usual_weight = 0;          ///< How much a difference is expected to matter before anything is measured.
};

std::vector<Feature> features_of(const std::vector<Dimension>& dimensions);

/// The coordinates of a growing list of points, a padded column for each feature.
class FeatureTable {
 public:
  explicit FeatureTable(const std::vector<Feature>& features) : features_(&features), columns_(features.size()) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  void add(const space::Point& point);
  void truncate(std::size_t size) { size_ = size; }

  [[nodiscard]] float coordinate(std::size_t feature, const space::Point& point) const {
    return (*features_)[feature].coordinates[point[(*features_)[feature].dimension]];
  }
  /// Each row's coordinate, padded.
  [[nodiscard]] const std::vector<float>& column(std::size_t feature) const { return columns_[feature]; }

  /// The weighted sum of differences between `point` and each row, padded.
  [[nodiscard]] std::vector<float> distances(const space::Point& point, const std::vector<float>& weights) const;
  /// Over the rows before `row`, the sum of `factors` times their difference from `row` in one feature. `factors` is
  /// padded with zeros.
  [[nodiscard]] float weighted_differences(std::size_t feature, std::size_t row, const float* factors) const;

 private:
  const std::vector<Feature>* features_;
  std::vector<std::vector<float>> columns_;
  std::size_t size_ = 0;
};

}  // namespace ptxtune::search
