#include <algorithm>

#include "../support/tables.hpp"
#include "harness.hpp"
#include "input/table.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ptxtune;
  const std::string_view input = fuzz::input_of(data, size);
  fuzz::accepts([&] {
    const TextTable table = test::parse_any_table(input, "input");
    fuzz::require(table.lines.size() == table.rows.size(), "each row has a line");
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      fuzz::require(table.rows[row].size() == table.rows[0].size(), "rows are equally wide");
      for (std::size_t column = 0; column < table.rows[row].size(); ++column) cell_number(table, row, column, "input");
    }
  });
  fuzz::accepts([&] {
    const UnsignedTable table = parse_unsigned_table(input, "input", {"src", "dst"});
    for (const auto& column : table.columns)
      fuzz::require(column.size() == table.lines.size(), "columns are equally long");
  });
  const auto digits = [](std::string_view cell) {
    return !cell.empty() && cell.find_first_not_of("0123456789") == std::string_view::npos;
  };
  using Columns = std::vector<DeclaredColumn>;
  for (const Columns& columns : {Columns{{"src", nullptr}}, Columns{{"src", nullptr}, {"dst", nullptr}},
                                 Columns{{"src", nullptr}, {"dst", digits}}}) {
    fuzz::accepts([&] {
      const TextTable table = parse_declared_table(input, "input", columns);
      fuzz::require(table.lines.size() == table.rows.size(), "each row has a line");
      fuzz::require(std::is_sorted(table.lines.begin(), table.lines.end()), "rows keep their order");
      for (const auto& row : table.rows) fuzz::require(row.size() == columns.size(), "rows have the declared width");
    });
  }
  return 0;
}
