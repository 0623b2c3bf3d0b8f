#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "input/table.hpp"

/// Finds where a table's rows are: its separator, its header, and the titles above it.
///
/// Each separator is tried on the first rows, and the one under which most rows fit the columns wins. Nothing is judged
/// by a line's looks alone, so a title with a comma or a cell with a space does not mislead.
namespace ptxtune::table_layout {

/// What is known of a table before it is read.
struct Schema {
  enum class Kind {
    kText,      ///< A cell may be any text, so only `#` starts a comment, and quotes are exact.
    kIntegers,  ///< Whatever is not a number can be passed over: notes after `#`, further columns that a header names.
    kHeaded,    ///< The header declares the columns.
  };
  Kind kind = Kind::kText;
  std::vector<DeclaredColumn> columns;  ///< Unless kHeaded.
  HeaderRule rule;                      ///< For kHeaded.
};

struct Row {
  std::size_t line = 0;
  std::string_view text;
  bool comment = false;  ///< Also true for a line that holds no cell.
  Cells cells;           ///< None when the row cannot be split.
};

struct Layout {
  char separator = ',';
  Cells header;  ///< As the file has it; empty when it has none.
  std::size_t header_line = 0;
  std::vector<std::size_t> order;  ///< For each column, its place in a row.
  std::size_t first_line = 0;      ///< Rows above this line are the header or titles.
  std::optional<char> rival;       ///< Another separator that explains the rows as well.

  [[nodiscard]] std::size_t width() const { return header.empty() ? order.size() : header.size(); }
  /// Whether there is a cell for each column, and none beyond the table's width.
  [[nodiscard]] bool covers(const Cells& cells) const;
};

/// The part of a text that has not been read yet.
struct Cursor {
  std::string_view rest;
  std::size_t line = 1;

  /// Any row, be it a comment or blank, without its empty cells beyond the layout's width.
  std::optional<Row> take_row(const Schema& schema, const Layout& layout);
};

/// Whether the row has the layout's shape, and the columns' types.
bool fits(const Cells& cells, const Schema& schema, const Layout& layout);
/// True for nothing but separators, unless empty cells would fit.
bool is_blank(const Row& row, const Schema& schema, const Layout& layout);
/// The place of each declared column, if the cells name them all.
std::optional<std::vector<std::size_t>> order_named_by(const Cells& cells, const Schema& schema);

Layout find_layout(std::string_view text, const Schema& schema);

}  // namespace ptxtune::table_layout
