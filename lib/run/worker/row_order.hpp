#pragma once

#include <string>
#include <vector>

#include "arrays/element_type.hpp"

namespace ptxtune::worker {

struct HostColumn {
  ElementType type = ElementType::kU8;
  std::string bytes;
};

/// Sorts the rows that these columns of equal length make: by the value in the first, then in the second, and so on.
void sort_rows(std::vector<HostColumn>& columns);

}  // namespace ptxtune::worker
