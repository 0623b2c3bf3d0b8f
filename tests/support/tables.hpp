#pragma once

#include <algorithm>

#include "input/table.hpp"
#include "input/table_lines.hpp"

namespace ptxtune::test {

/// Any table with a header of two names or more, and a number in its first row.
inline TextTable parse_any_table(std::string_view text, std::string_view origin) {
  const auto is_header = [](const Cells& cells) { return cells.size() > 1; };
  const auto is_data = [](const Cells& row, const Cells& /*header*/) {
    return std::ranges::any_of(row, table_lines::is_number);
  };
  return parse_table(text, origin, {is_header, is_data});
}

}  // namespace ptxtune::test
