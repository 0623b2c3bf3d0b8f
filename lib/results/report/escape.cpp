#include "report/escape.hpp"

#include <fmt/format.h>

#include <array>

namespace ptxtune::report {
namespace {

bool is_letter_or_digit(char c) { return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z'); }

bool is_invisible(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069) || code == 0xFFFE || code == 0xFFFF;
}

/// The bytes of the visible character that `text` starts with; 0 when it starts with anything else.
std::size_t visible_length(std::string_view text) {
  constexpr std::array<char32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text.front());
  const std::size_t length = lead < 0x80 ? 1 : lead < 0xC0 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (length == 0 || length > text.size() || lead > 0xF4) return 0;
  char32_t code = length == 1 ? lead : lead & (0x7FU >> length);
  for (std::size_t at = 1; at < length; ++at) {
    const auto next = static_cast<unsigned char>(text[at]);
    if ((next & 0xC0U) != 0x80U) return 0;
    code = (code << 6U) | (next & 0x3FU);
  }
  const bool valid = code >= kSmallest[length] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
  return valid && !is_invisible(code) ? length : 0;
}

/// Replaces each character for which `replacement` gives something.
template <typename Replacement>
std::string replace_each(std::string_view text, const Replacement& replacement) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string other = replacement(text[at], at);
    if (other.empty()) {
      result += text[at];
    } else {
      result += other;
    }
  }
  return result;
}

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

}  // namespace

std::string printable(std::string_view text, LineBreaks line_breaks) {
  std::string result;
  while (!text.empty()) {
    const bool kept = line_breaks == LineBreaks::kKeep && (text.front() == '\n' || text.front() == '\t');
    const std::size_t length = kept ? 1 : visible_length(text);
    if (length > 0) {
      result += text.substr(0, length);
    } else {
      result += text.front() == '\n' ? "\\n" : fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(length > 0 ? length : 1);
  }
  return result;
}

std::string markup_text(std::string_view text) {
  return replace_each(printable(text, LineBreaks::kKeep), [](char c, std::size_t /*at*/) -> std::string {
    if (c == '<') return "&lt;";
    if (c == '>') return "&gt;";
    if (c == '&') return "&amp;";
    return is_one_of(c, "\"'\n\t") ? fmt::format("&#{};", static_cast<int>(c)) : "";
  });
}

std::string markdown_text(std::string_view text) {
  const std::string plain = printable(text);
  return replace_each(plain, [&](char c, std::size_t at) -> std::string {
    const std::string_view before = std::string_view(plain).substr(0, at);
    const char next = plain[at + 1];
    if (is_one_of(c, "<>&")) return markup_text({&c, 1});
    // GitHub finds mentions and issue numbers after it has removed backslashes; a zero-width space stops it.
    if (c == '@' || (c == '#' && is_letter_or_digit(next))) return fmt::format("\\{}&#8203;", c);
    const bool inside_word = !before.empty() && is_letter_or_digit(before.back()) && is_letter_or_digit(next);
    const bool starts_link = (c == ':' && next == '/') || (c == '.' && before.ends_with("www"));
    return is_one_of(c, "\\`*[]|~$#") || (c == '_' && !inside_word) || starts_link ? std::string{'\\', c} : "";
  });
}

std::string csv_text(std::string_view text) {
  std::string field = printable(text);
  const std::size_t first = field.find_first_not_of(' ');
  if (first != std::string::npos && is_one_of(field[first], "=+-@")) field.insert(0, "'");
  if (field.find_first_of("\",;") == std::string::npos) return field;
  return '"' + replace_each(field, [](char c, std::size_t /*at*/) { return c == '"' ? "\"\"" : ""; }) + '"';
}

std::string c_string(std::string_view text) {
  const auto escape = [](char c, std::size_t /*at*/) -> std::string {
    if (is_one_of(c, "\"\\?")) return {'\\', c};  // Two question marks would start a trigraph.
    const auto byte = static_cast<unsigned char>(c);
    return byte < 0x20 || byte > 0x7E ? fmt::format("\\{:03o}", byte) : "";
  };
  return '"' + replace_each(text, escape) + '"';
}

std::string cmake_string(std::string_view text) {
  std::string without_nul(text);
  std::erase(without_nul, '\0');
  const auto escape = [](char c, std::size_t /*at*/) -> std::string {
    if (c == '\n') return "\\n";
    if (c == '\r') return "\\r";
    return is_one_of(c, "\"\\$@") ? std::string{'\\', c} : "";
  };
  return '"' + replace_each(without_nul, escape) + '"';
}

std::string identifier(std::string_view text) {
  return replace_each(text, [](char c, std::size_t /*at*/) { return is_letter_or_digit(c) ? "" : "_"; });
}

}  // namespace ptxtune::report
