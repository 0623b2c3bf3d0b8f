#include "search/features.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>

#include "search/lanes.hpp"

namespace ptxtune::search {
namespace {

// How much each kind of difference is expected to matter, before anything is measured.
constexpr float kOrderWeight = 1.0F;
constexpr float kAlignmentWeight = 0.4F;
constexpr float kChoiceWeight = 0.7F;
constexpr float kIdentityWeight = 0.12F;

/// The square suits smooth trends; the linear part lets next-door values differ, as they do at a cliff.
Lanes difference(Lanes gap) {
  const Lanes one{1, 1, 1, 1};
  const Lanes magnitude = gap < 0 ? -gap : gap;
  const Lanes capped = magnitude < one ? magnitude : one;
  return capped * (0.4F + 0.6F * capped);
}

template <typename Number>
std::optional<std::vector<Number>> all_of_type(const Dimension& dimension) {
  std::vector<Number> numbers;
  for (const DimValue& value : dimension.values) {
    if (!std::holds_alternative<Number>(value)) return std::nullopt;
    numbers.push_back(std::get<Number>(value));
  }
  return numbers;
}

/// Each key's place among the distinct keys, from 0 to 1; empty when there is only one.
template <typename Key>
std::vector<float> places_of(const std::vector<Key>& keys) {
  std::vector<Key> sorted = keys;
  std::sort(sorted.begin(), sorted.end());
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  std::vector<float> places;
  if (sorted.size() < 2) return places;
  for (const Key& key : keys) {
    const auto rank = std::lower_bound(sorted.begin(), sorted.end(), key) - sorted.begin();
    places.push_back(static_cast<float>(rank) / static_cast<float>(sorted.size() - 1));
  }
  return places;
}

/// Warps, vector loads and memory banks all come in powers of two, so 64 may be more like 128 than like 65.
std::vector<float> alignments_of(const std::vector<std::int64_t>& numbers) {
  std::vector<int> twos;
  twos.reserve(numbers.size());
  for (const std::int64_t number : numbers)
    twos.push_back(number == 0 ? 0 : std::countr_zero(static_cast<std::uint64_t>(number)));
  return places_of(twos);
}

}  // namespace

std::vector<Feature> features_of(const std::vector<Dimension>& dimensions) {
  std::vector<Feature> features;
  for (std::size_t d = 0; d < dimensions.size(); ++d) {
    const std::size_t size = dimensions[d].values.size();
    if (size < 2) continue;
    std::vector<float> identities(size);
    std::iota(identities.begin(), identities.end(), 0.0F);
    const auto integers = all_of_type<std::int64_t>(dimensions[d]);
    const auto floats = all_of_type<double>(dimensions[d]);
    if (size == 2 || (!integers && !floats)) {
      features.push_back({d, identities, kChoiceWeight});
      continue;
    }
    features.push_back({d, identities, kIdentityWeight});
    const std::vector<float> order = integers ? places_of(*integers) : places_of(*floats);
    if (!order.empty()) features.push_back({d, order, kOrderWeight});
    if (!integers) continue;
    const std::vector<float> alignments = alignments_of(*integers);
    if (!alignments.empty() && alignments != order) features.push_back({d, alignments, kAlignmentWeight});
  }
  return features;
}

void FeatureTable::add(const space::Point& point) {
  for (std::size_t f = 0; f < columns_.size(); ++f) {
    const Feature& feature = (*features_)[f];
    columns_[f].resize(padded(size_ + 1));
    columns_[f][size_] = feature.coordinates[point[feature.dimension]];
  }
  ++size_;
}

std::vector<float> FeatureTable::distances(const space::Point& point, const std::vector<float>& weights) const {
  std::vector<float> sums(padded(size_));
  for (std::size_t f = 0; f < columns_.size(); ++f) {
    const float own = coordinate(f, point);
    const float weight = weights[f];
    const float* column = columns_[f].data();
    float* sum = sums.data();
    for (std::size_t i = 0, end = size_; i < end; i += kLanes)
      store(sum + i, load(sum + i) + weight * difference(load(column + i) - own));
  }
  return sums;
}

float FeatureTable::weighted_differences(std::size_t feature, std::size_t row, const float* factors) const {
  const float* column = columns_[feature].data();
  Lanes sum{};
  for (std::size_t i = 0; i < row; i += kLanes) sum += load(factors + i) * difference(load(column + i) - column[row]);
  return total(sum);
}

}  // namespace ptxtune::search
