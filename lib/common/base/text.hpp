#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Small helpers for words and messages.
namespace ptxtune {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
/// False for a byte that continues a character of UTF-8.
constexpr bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

/// `keys`, and then those of the map.
template <typename Map>
std::vector<std::string> keys_in(const Map& map, std::vector<std::string> keys = {}) {
  keys.reserve(keys.size() + map.size());
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

/// Without the blanks at either end.
std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
/// The parts of `text` between any of the `separators`, without empty ones.
std::vector<std::string> split(std::string_view text, std::string_view separators);
/// Removes every occurrence of `part`.
void erase_all(std::string& text, std::string_view part);
/// As a POSIX shell reads one word, in quotes where it needs them.
std::string shell_word(std::string_view text);
/// At most about `length` bytes of untrusted text, made safe to print in a message.
std::string excerpt(std::string_view text, std::size_t length = 60);

/// "; did you mean 'x'?" for the nearest of `known`, or "" when none is near.
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

/// "; did you mean 'x'?", or else a list of the choices.
std::string advice(std::string_view word, const std::vector<std::string>& known);

}  // namespace ptxtune
