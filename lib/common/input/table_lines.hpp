#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// A table's single lines and cells.
namespace ptxtune::table_lines {

/// True for a line that starts with `#`, but not with a spreadsheet's error value, which is a broken cell.
bool is_hash_comment(std::string_view line);

/// True for a line that is blank, a comment, or nothing but separators and quotes.
bool is_filler(std::string_view line);

/// The separator that a spreadsheet's first line "sep=;" declares.
std::optional<char> declared_separator(std::string_view line);

/// With kExact, a quoted cell is not trimmed, and text after its closing quote is a fault.
enum class Quotes { kLoose, kExact };

/// Takes one row from the front of `text`: a line, or several where a quoted cell holds line breaks. Cells come
/// unquoted and trimmed. Empty, with `text` unchanged, when a quote is never closed or the row is absurdly wide.
std::optional<std::vector<std::string>> take_row(std::string_view& text, char separator,
                                                 Quotes quotes = Quotes::kLoose);

/// The number in a cell that has a decimal point, a decimal comma or neither.
std::optional<double> parse_number(std::string_view cell);
bool is_number(const std::string& cell);
/// True for a cell that starts like a number, whatever follows.
bool looks_numeric(std::string_view cell);
/// Takes "12", "+12" and "12.0", but not "12.000", which may be twelve thousand.
std::optional<std::uint64_t> parse_unsigned(std::string_view cell);

}  // namespace ptxtune::table_lines
