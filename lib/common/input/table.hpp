#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

/// Tables as people save them: separated by tabs, commas, semicolons, bars or spaces, quoted or not, with blank,
/// comment and title lines. What is ambiguous is an InputError that names the line.
///
/// There is one reader. The functions below differ in what they tell it beforehand (input/table_layout.hpp), and each
/// takes text that has been through decode_text(). Each warns of the lines that could be read another way, and logs the
/// number of rows and the first one.

namespace ptxtune {

using Cells = std::vector<std::string>;

struct TextTable {
  Cells header;
  std::vector<Cells> rows;
  std::vector<std::size_t> lines;  ///< Each row's line in the file, from 1.
  char separator = ',';            ///< ' ' stands for any run of blanks.
};

/// How to know the header of a table that names its own columns. No header holds a number.
struct HeaderRule {
  std::function<bool(const Cells& cells)> is_header;
  /// Whether a row of the header's width has data where the header says. The last header above such a row counts.
  std::function<bool(const Cells& row, const Cells& header)> is_data;
  std::string advice;  ///< Ends the error for a table without a header.
};

TextTable parse_table(std::string_view text, std::string_view origin, const HeaderRule& rule);

/// A cell's number, which may have a decimal comma. Errors name `origin` and the row's line.
double cell_number(const TextTable& table, std::size_t row, std::size_t column, std::string_view origin);

struct DeclaredColumn {
  std::string name;                            ///< Unlike the others', whatever the letter case.
  std::function<bool(std::string_view)> fits;  ///< Whether a cell is of the column's type. Unset if any text is.
};

/// A table with these columns, at least one, whose cells may be any text. The separator is the one that fits them
/// best; a single column has none. Quoted cells are kept as they are, only `#` starts a comment, and a header is a
/// first row that names the columns. Cells that do not fit are the caller's to refuse.
TextTable parse_declared_table(std::string_view text, std::string_view origin,
                               const std::vector<DeclaredColumn>& columns);
TextTable read_declared_table(const std::filesystem::path& path, const std::vector<DeclaredColumn>& columns);

struct UnsignedTable {
  std::vector<std::vector<std::uint64_t>> columns;
  std::vector<std::uint32_t> lines;  ///< Each row's line in the file, from 1.
};

/// A table of unsigned integers with exactly these columns, fast enough for millions of rows. A header that holds the
/// same names, in any order and letter case, orders the columns, and may name more, which are passed over. So may one
/// with an edge list's usual names. Any other header, or a title, is skipped with a warning.
UnsignedTable parse_unsigned_table(std::string_view text, std::string_view origin,
                                   const std::vector<std::string>& columns);
UnsignedTable read_unsigned_table(const std::filesystem::path& path, const std::vector<std::string>& columns);

}  // namespace ptxtune
