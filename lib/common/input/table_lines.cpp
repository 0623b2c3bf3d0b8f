#include "input/table_lines.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.hpp"

namespace ptxtune::table_lines {
namespace {

constexpr std::size_t kMaxRowCells = 100'000;

/// Moves a quoted cell's contents from `text`, which starts at the quote, to `cell`.
bool take_quoted(std::string_view& text, std::string& cell) {
  while (true) {
    const std::size_t quote = text.find('"', 1);
    if (quote == std::string_view::npos) return false;
    cell += text.substr(1, quote - 1);
    text.remove_prefix(quote + 1);
    if (!text.starts_with('"')) return true;
    cell += '"';
  }
}

/// Also drops the no-break spaces that come with text pasted from a page.
std::string_view without_padding(std::string_view cell) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  for (cell = trimmed(cell); cell.starts_with(kNoBreakSpace);) cell = trimmed(cell.substr(2));
  while (cell.ends_with(kNoBreakSpace)) cell = trimmed(cell.substr(0, cell.size() - 2));
  return cell;
}

/// R writes 100000 as 1e+05 and NumPy as 1.000000000000000000e+05; a spreadsheet's 1.23457E+11 has lost digits.
std::optional<std::uint64_t> parse_exact_exponent_form(std::string_view cell) {
  const auto value = parse_number(cell);
  if (!value || *value < 0 || *value > 0x1p53 || *value != std::floor(*value)) return std::nullopt;
  const auto whole = static_cast<std::uint64_t>(*value);
  const std::size_t mantissa = cell.find_first_of("eE");
  return mantissa <= 3 || mantissa > std::to_string(whole).size() ? std::optional(whole) : std::nullopt;
}

}  // namespace

bool is_hash_comment(std::string_view line) {
  line = trimmed(line);
  if (!line.starts_with('#')) return false;
  for (const char* error : {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
    if (line.starts_with(error)) return false;
  }
  return true;
}

bool is_filler(std::string_view line) {
  line = trimmed(line);
  return is_hash_comment(line) || line.starts_with('%') || line.starts_with("//") ||
         line.find_first_not_of(",;|\t \"") == std::string_view::npos;
}

std::optional<char> declared_separator(std::string_view line) {
  return line.size() == 5 && lower_case(line).starts_with("sep=") ? std::optional(line[4]) : std::nullopt;
}

std::optional<std::vector<std::string>> take_row(std::string_view& text, char separator, Quotes quotes) {
  const bool by_blanks = separator == ' ';
  const std::string enders = by_blanks ? " \t\n" : std::string{separator, '\n'};
  const std::string_view padding = separator == '\t' ? " " : " \t";
  std::vector<std::string> cells;
  for (std::string_view rest = text; cells.size() < kMaxRowCells;) {
    rest.remove_prefix(std::min(rest.find_first_not_of(padding), rest.size()));
    std::string cell;
    const bool quoted = rest.starts_with('"');
    if (quoted && !take_quoted(rest, cell)) break;
    const std::size_t end = std::min(rest.find_first_of(enders), rest.size());
    if (quoted && quotes == Quotes::kExact) {
      if (!without_padding(rest.substr(0, end)).empty()) break;
      cells.push_back(std::move(cell));
    } else {
      cell += rest.substr(0, end);
      if (!by_blanks || quoted || !cell.empty()) cells.emplace_back(without_padding(cell));
    }
    const bool last = end == rest.size() || rest[end] == '\n';
    rest.remove_prefix(std::min(end + 1, rest.size()));
    if (last) {
      text = rest;
      return cells;
    }
  }
  return std::nullopt;
}

std::optional<double> parse_number(std::string_view cell) {
  constexpr std::string_view kMinusSign = "\xE2\x88\x92";
  std::string text(cell.starts_with('+') ? cell.substr(1) : cell);
  if (text.starts_with(kMinusSign)) text.replace(0, kMinusSign.size(), "-");
  if (cell.starts_with('+') && text.starts_with('-')) return std::nullopt;
  std::replace(text.begin(), text.end(), ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

bool is_number(const std::string& cell) { return parse_number(cell).has_value(); }

bool looks_numeric(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("+-.");
  return first != std::string_view::npos && cell[first] >= '0' && cell[first] <= '9';
}

std::optional<std::uint64_t> parse_unsigned(std::string_view cell) {
  if (cell.find_first_of("eE") != std::string_view::npos) return parse_exact_exponent_form(cell);
  if (cell.starts_with('+')) cell.remove_prefix(1);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  const std::string_view fraction(end, cell.data() + cell.size());
  const bool whole = fraction.empty() || ((fraction[0] == '.' || fraction[0] == ',') && fraction.size() != 4 &&
                                          fraction.find_first_not_of('0', 1) == std::string_view::npos);
  return error == std::errc() && whole ? std::optional(value) : std::nullopt;
}

}  // namespace ptxtune::table_lines
