#include "input/table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>
#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "input/table_layout.hpp"
#include "input/table_lines.hpp"
#include "input/text_file.hpp"

namespace ptxtune {
namespace {

using table_layout::Row;
using Kind = table_layout::Schema::Kind;

/// Hands out a table's rows with their cells in the columns' order, and warns of every other line that could be one.
class TableReader {
 public:
  TableReader(std::string_view text, std::string_view origin, table_layout::Schema schema)
      : origin_(origin), schema_(std::move(schema)), layout_(find_layout(text, schema_)), cursor_{text} {
    for (const DeclaredColumn& column : schema_.columns) names_.push_back(column.name);
    if (schema_.kind == Kind::kHeaded) names_ = layout_.header;
    if (names_.empty())
      throw InputError("{}:1: expected a header row that names the columns{}", origin_, schema_.rule.advice);
    if (!layout_.rival) return;
    log::warn(
        "{0}: both '{1}' and '{2}' give {3} columns; taking '{1}'. A first line 'sep={1}' or 'sep={2}' settles it",
        origin_, layout_.separator, *layout_.rival, names_.size());
  }

  TextTable read_text_cells() {
    TextTable table{.header = names_, .separator = layout_.separator};
    while (std::optional<Row> row = next()) {
      require_room(table.rows.size(), kMaxTextCells, row->line);
      Cells& cells = table.rows.emplace_back();
      cells.reserve(names_.size());
      for (const std::size_t place : layout_.order) cells.push_back(std::move(row->cells[place]));
      table.lines.push_back(row->line);
    }
    return table;
  }

  UnsignedTable read_integers() {
    UnsignedTable table{.columns = std::vector<std::vector<std::uint64_t>>(names_.size())};
    std::vector<std::uint64_t> values(layout_.width());
    while (true) {
      std::size_t line = cursor_.line;
      if (!take_plain_digits(values)) {
        const std::optional<Row> row = next();
        if (!row) break;
        line = row->line;
        for (std::size_t column = 0; column < names_.size(); ++column)
          values[layout_.order[column]] = integer_in(*row, column);
      }
      require_room(table.lines.size(), kMaxUnsignedCells, line);
      for (std::size_t column = 0; column < names_.size(); ++column)
        table.columns[column].push_back(values[layout_.order[column]]);
      table.lines.push_back(static_cast<std::uint32_t>(line));
    }
    refuse_doubtful_start(table);
    return table;
  }

 private:
  void refuse_doubtful_start(const UnsignedTable& table) const {
    if (table.lines.empty() && row_like_title_) {
      throw InputError(
          "{}:{}: no line holds unsigned integers, and this one could be a row of names; give each name a number. If "
          "the table is meant to be empty, remove the line",
          origin_, *row_like_title_);
    }
    if (table.lines.empty() || layout_.separator != ',' || names_.size() < 2 || layout_.header_line != 0 ||
        row_like_title_)
      return;
    for (std::size_t column = 0; column < names_.size(); ++column) {
      if (table.columns[column].front() != column) return;
    }
    throw InputError(
        "{}:{}: this line could be a row, or the header that pandas writes for unnamed columns. If it is a header, "
        "remove it; if it is a row, put the line '{}' above it",
        origin_, table.lines.front(), fmt::join(names_, ","));
  }

  /// The fast path, for millions of rows: short runs of digits with one separator between them.
  bool take_plain_digits(std::span<std::uint64_t> values) {
    constexpr std::ptrdiff_t kSafeDigits = 19;
    const char* at = cursor_.rest.data();
    const char* const end = at + cursor_.rest.size();
    for (std::uint64_t& cell : values) {
      const char* const start = at;
      std::uint64_t value = 0;
      for (; at != end && *at >= '0' && *at <= '9'; ++at) value = value * 10 + static_cast<std::uint64_t>(*at - '0');
      if (at == start || at == end || at - start > kSafeDigits) return false;
      const char after = *at == '\t' && layout_.separator == ' ' ? ' ' : *at;
      if (after != (&cell == &values.back() ? '\n' : layout_.separator)) return false;
      ++at;
      cell = value;
    }
    cursor_ = {{at, end}, cursor_.line + 1};
    return true;
  }

  std::optional<Row> next() {
    while (std::optional<Row> row = cursor_.take_row(schema_, layout_)) {
      if (!is_data(*row)) continue;
      if (layout_.covers(row->cells)) return row;
      const Cells& names = layout_.width() > names_.size() ? layout_.header : names_;
      if (schema_.kind == Kind::kIntegers) {
        const bool has_more = row->cells.size() > names.size() && row->line == layout_.first_line;
        throw InputError("{}:{}: expected {} columns ({}), found {}{}", origin_, row->line, names.size(),
                         fmt::join(names, ", "), row->cells.size(),
                         has_more ? "; to pass over the others, give the wanted ones these names in a header" : "");
      }
      throw InputError(
          "{}:{}: {} cells, but there are {} columns ({}); quote cells that hold the separator, and start notes with #",
          origin_, row->line, row->cells.size(), names.size(), fmt::join(names, ", "));
    }
    return std::nullopt;
  }

  bool is_data(const Row& row) {
    const auto fit = [&] { return fits(row.cells, schema_, layout_); };
    if (row.comment) {
      const std::string_view text = trimmed(row.text);
      if (schema_.kind == Kind::kText && text.size() > 1 && text[1] != ' ' && text[1] != '#' && fit())
        warn(row, "is skipped as a comment; quote its first cell if it is a row");
      return false;
    }
    if (row.cells.empty()) {
      throw InputError("{}:{}: a quote is never closed or has text after it, or the row is too wide", origin_,
                       row.line);
    }
    if (is_blank(row, schema_, layout_)) return false;
    if (row.line < layout_.first_line || row.line == layout_.header_line) {
      if (row.line != layout_.header_line && row.cells != layout_.header) {
        warn(row, fmt::format("is skipped as a title; it is no row of {}", fmt::join(names_, ", ")));
        if (row.cells.size() == layout_.width()) row_like_title_ = row.line;
      }
      last_above_ = row.cells;
      return false;
    }
    const auto named = order_named_by(row.cells, schema_);
    // Files that were joined repeat their header.
    if ((named == layout_.order || row.cells == last_above_) && !fit()) return false;
    if (named && fit()) warn(row, "names the columns, but is not the first row, so it is read as data");
    if (row.text.find('"') == row.text.npos && std::ranges::all_of(row.cells, &std::string::empty))
      warn(row, "is read as a row of empty cells; remove it, or quote them");
    return true;
  }

  [[nodiscard]] std::uint64_t integer_in(const Row& row, std::size_t column) const {
    const std::string& cell = row.cells[layout_.order[column]];
    if (schema_.columns[column].fits(cell)) return table_lines::parse_unsigned(cell).value();
    throw InputError(
        "{}:{}: '{}' in column '{}' is not an unsigned 64-bit integer; {}, and start notes with #", origin_, row.line,
        excerpt(cell), names_[column],
        cell.empty() || table_lines::looks_numeric(cell) ? "write plain digits" : "give each name a number");
  }

  void require_room(std::size_t rows, std::size_t most_cells, std::size_t line) const {
    if ((rows + 1) * names_.size() <= most_cells) return;
    throw InputError("{}:{}: the table has more cells than the limit of {}", origin_, line, most_cells);
  }

  void warn(const Row& row, std::string_view problem) {
    constexpr std::size_t kMaxWarnings = 30;
    if (++warnings_ <= kMaxWarnings)
      log::warn("{}:{}: '{}' {}", origin_, row.line, excerpt(trimmed(row.text)), problem);
    if (warnings_ == kMaxWarnings + 1)
      log::warn("{}:{}: further warnings, from this line on, are left out", origin_, row.line);
  }

  std::string_view origin_;
  table_layout::Schema schema_;
  table_layout::Layout layout_;
  table_layout::Cursor cursor_;
  Cells names_;
  std::size_t warnings_ = 0;
  std::optional<std::size_t> row_like_title_;  ///< The line of the last title that has a row's width.
  Cells last_above_;                           ///< The header, or the title that stands in its place.
};

/// Only the user can tell a header or a title that looks like data, so the first row is shown.
void log_rows(std::string_view origin, std::size_t rows, std::size_t first_line, const Cells& first) {
  const std::string text = excerpt(fmt::to_string(fmt::join(first, ", ")), 100);
  log::info("{}: {} row{}; the first, on line {}, is: {}", origin, rows, rows == 1 ? "" : "s", first_line, text);
}

TextTable parse_text_table(std::string_view text, std::string_view origin, table_layout::Schema schema) {
  TextTable table = TableReader(text, origin, std::move(schema)).read_text_cells();
  if (table.rows.empty()) {
    log::info("{}: no rows", origin);
  } else {
    log_rows(origin, table.rows.size(), table.lines.front(), table.rows.front());
  }
  return table;
}

void log_rows(std::string_view origin, const UnsignedTable& table) {
  if (table.lines.empty()) return log::info("{}: no rows", origin);
  Cells first;
  for (const std::vector<std::uint64_t>& column : table.columns) first.push_back(std::to_string(column.front()));
  log_rows(origin, table.lines.size(), table.lines.front(), first);
}

/// "1,234" in a file that also holds decimal points is a thousand and more.
bool comma_may_group_thousands(const TextTable& table, std::size_t row, std::size_t column) {
  const auto grouped = [](const std::string& cell) {
    const std::size_t comma = cell.find(',');
    return comma != std::string::npos && comma >= 1 && comma <= 3 && cell.size() == comma + 4 && cell[0] != '0';
  };
  if (!grouped(table.rows[row][column])) return false;
  constexpr std::size_t kSampledRows = 1000;
  for (std::size_t other = 0; other < std::min(table.rows.size(), kSampledRows); ++other) {
    const std::string& cell = table.rows[other][column];
    if (!table_lines::is_number(cell)) continue;
    if (cell.find('.') != std::string::npos) return true;
    if (cell.find(',') != std::string::npos && !grouped(cell)) return false;
  }
  return table.separator != ';';
}

}  // namespace

TextTable parse_table(std::string_view text, std::string_view origin, const HeaderRule& rule) {
  return parse_text_table(text, origin, {Kind::kHeaded, {}, rule});
}

TextTable parse_declared_table(std::string_view text, std::string_view origin,
                               const std::vector<DeclaredColumn>& columns) {
  return parse_text_table(text, origin, {Kind::kText, columns});
}

TextTable read_declared_table(const std::filesystem::path& path, const std::vector<DeclaredColumn>& columns) {
  return parse_declared_table(read_text(path, kMaxTableBytes), path.string(), columns);
}

UnsignedTable parse_unsigned_table(std::string_view text, std::string_view origin,
                                   const std::vector<std::string>& columns) {
  // Alone in its row, "1,0" is likelier two cells than a decimal.
  const auto is_integer = [alone = columns.size() == 1](std::string_view cell) {
    return table_lines::parse_unsigned(cell) && !(alone && cell.find(',') != cell.npos);
  };
  table_layout::Schema schema{Kind::kIntegers};
  for (const std::string& name : columns) schema.columns.push_back({name, is_integer});
  UnsignedTable table = TableReader(text, origin, std::move(schema)).read_integers();
  log_rows(origin, table);
  return table;
}

UnsignedTable read_unsigned_table(const std::filesystem::path& path, const std::vector<std::string>& columns) {
  return parse_unsigned_table(read_text(path, kMaxTableBytes), path.string(), columns);
}

double cell_number(const TextTable& table, std::size_t row, std::size_t column, std::string_view origin) {
  const std::string& cell = table.rows.at(row).at(column);
  const auto value = table_lines::parse_number(cell);
  if (value && !comma_may_group_thousands(table, row, column)) return *value;
  const std::string place =
      fmt::format("{}:{}: '{}' in column '{}'", origin, table.lines[row], excerpt(cell), table.header[column]);
  if (!value) throw InputError("{} is not a number; write it like 1234.5", place);
  throw InputError("{} is ambiguous; write it with a decimal point and without thousands separators", place);
}

}  // namespace ptxtune
