#include "base/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include <cctype>
#include "base/error.hpp"

namespace ptxtune {
namespace {

/// Edits between two words; swapping neighbours is one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) + 1 - first);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; (start = text.find_first_not_of(separators, start)) != text.npos;) {
    start += parts.emplace_back(text.substr(start, text.find_first_of(separators, start) - start)).size();
  }
  return parts;
}

void erase_all(std::string& text, std::string_view part) {
  for (std::size_t at = 0; (at = text.find(part, at)) != text.npos;) text.erase(at, part.size());
}

std::string excerpt(std::string_view text, std::size_t length) {
  std::size_t end = std::min(length, text.size());
  while (end > 0 && end < text.size() && !starts_character(text[end])) --end;
  std::string shown(text.substr(0, end));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return end < text.size() ? shown + "..." : shown;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& known) {
  constexpr std::size_t kLongestWord = 200;
  if (word.size() > kLongestWord) return {};
  const std::string typed = lower_case(word);
  const std::string* nearest = nullptr;
  std::size_t least = SIZE_MAX;
  for (const std::string& candidate : known) {
    if (candidate.size() > kLongestWord) continue;
    const std::string lower = lower_case(candidate);
    const std::size_t distance = edit_distance(typed, lower);
    const bool one_holds_the_other = std::min(typed.size(), lower.size()) >= 3 &&
                                     (lower.find(typed) != std::string::npos || typed.starts_with(lower));
    const bool near = distance <= std::max<std::size_t>(1, (typed.size() + 1) / 3) || one_holds_the_other;
    if (near && distance < least) {
      nearest = &candidate;
      least = distance;
    }
  }
  return nearest == nullptr ? "" : fmt::format("; did you mean '{}'?", *nearest);
}

std::string advice(std::string_view word, const std::vector<std::string>& known) {
  if (std::string nearest = suggestion(word, known); !nearest.empty() || known.empty()) return nearest;
  return fmt::format("; use one of: {}", fmt::join(known, ", "));
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=/.,:%@").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

}  // namespace ptxtune
