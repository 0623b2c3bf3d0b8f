#include "search/recorded_space.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.hpp"

namespace ptxtune::search {

RecordedSpace::RecordedSpace(std::vector<RecordedColumn> columns, std::size_t rows)
    : space_(index(std::move(columns), rows)) {}

space::Space RecordedSpace::index(std::vector<RecordedColumn> columns, std::size_t rows) {
  std::sort(columns.begin(), columns.end(), [](const RecordedColumn& a, const RecordedColumn& b) {
    return std::pair(lower_case(a.name), a.name) < std::pair(lower_case(b.name), b.name);
  });
  std::vector<Dimension> dimensions;
  std::vector<space::Point> points(rows, space::Point(columns.size()));
  for (std::size_t d = 0; d < columns.size(); ++d) {
    Dimension& dimension = dimensions.emplace_back(Dimension{columns[d].name, {}});
    std::map<DimValue, std::uint32_t> indexes;
    for (const DimValue& cell : columns[d].cells) indexes.try_emplace(cell);
    // The number 1 and the string "1" are one value to a space.
    std::map<std::string, std::uint32_t> by_spelling;
    for (auto& [value, index] : indexes) {
      const auto [place, added] = by_spelling.emplace(ptxtune::to_string(value), dimension.values.size());
      if (added) dimension.values.push_back(value);
      index = place->second;
    }
    for (std::size_t row = 0; row < rows; ++row) points[row][d] = indexes.at(columns[d].cells[row]);
  }
  for (std::size_t row = 0; row < rows; ++row) rows_[points[row]].push_back(row);
  return {std::move(dimensions), std::move(points)};
}

const std::vector<std::size_t>& RecordedSpace::rows_of(const Config& config) const {
  return rows_.at(space_.locate(config).value_or(space::Point{}));
}

}  // namespace ptxtune::search
