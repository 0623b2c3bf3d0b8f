#pragma once

#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/config.hpp"
#include "space/space.hpp"

namespace ptxtune::search {

/// One dimension of a recording: its value in each row.
struct RecordedColumn {
  std::string name;
  std::vector<DimValue> cells;
};

/// The space of the configurations that a recording holds. Dimensions go by name and values ascend, so a search does
/// not depend on the order of the file's rows and columns, or on its format.
class RecordedSpace {
 public:
  /// `rows` is above 0, and the length of every column.
  RecordedSpace(std::vector<RecordedColumn> columns, std::size_t rows);

  [[nodiscard]] const space::Space& space() const { return space_; }
  /// The rows that hold this configuration of the space, in order.
  [[nodiscard]] const std::vector<std::size_t>& rows_of(const Config& config) const;

 private:
  space::Space index(std::vector<RecordedColumn> columns, std::size_t rows);

  std::unordered_map<space::Point, std::vector<std::size_t>, space::PointHash> rows_;
  space::Space space_;
};

}  // namespace ptxtune::search
