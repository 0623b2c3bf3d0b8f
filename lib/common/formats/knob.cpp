#include "formats/knob.hpp"

#include <algorithm>
#include <map>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "formats/c_numbers.hpp"

namespace ptxtune {
namespace {

/// A bool is 0 or 1.
std::optional<std::int64_t> as_integer(std::string_view text) {
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  return c_integer(text);
}

std::string without_blanks(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == '\\'; });
  return text;
}

}  // namespace

DimValue Knob::value() const {
  if (text == "true" || text == "false") return text == "true";
  if (const auto number = c_integer(text)) return *number;
  std::string line = text;
  std::ranges::replace(line, '\n', ' ');
  erase_all(line, "\r");
  erase_all(line, "\\ ");
  return line;
}

bool Knob::says(const DimValue& other) const {
  const std::string theirs = to_string(other);
  if (const auto own = as_integer(text)) return own == as_integer(theirs);
  if (const auto own = c_float(text)) return own == c_float(theirs);
  return without_blanks(text) == without_blanks(theirs);
}

std::string Knob::spelling_of(const DimValue& other) const {
  std::string plain = to_string(other);
  if (std::holds_alternative<std::string>(other)) return plain;
  const std::optional<std::int64_t> number = as_integer(plain);
  if (text == "true" || text == "false") return number == 0 ? "false" : number == 1 ? "true" : plain;
  if (c_integer(text)) {
    if (!number) return plain;
    // In "1ull << 4", the first number decides the type.
    const std::string first = text.substr(0, text.find_first_of(" +-*/<)", 1));
    return std::to_string(*number) + (*number < 0 ? "" : first.substr(first.find_last_not_of("uUlL") + 1));
  }
  if (!c_float(text)) return plain;
  return (number ? std::to_string(*number) + ".0" : plain) + text.substr(text.find_last_not_of("fFlL") + 1);
}

std::string Knob::place() const {
  std::error_code no_folder;
  const std::string relative = file.lexically_proximate(std::filesystem::current_path(no_folder)).string();
  return (relative.starts_with("..") ? file.string() : relative) + ':' + std::to_string(line);
}

std::optional<std::size_t> Knob::offset_in(std::string_view bytes) const {
  std::vector<std::size_t> elsewhere;
  std::size_t start = 0;
  for (std::uint32_t number = 1; start + column <= bytes.size(); ++number) {
    const std::size_t offset = start + column - 1;
    const std::size_t end = std::min(bytes.find('\n', start), bytes.size());
    if (offset < end && bytes.substr(offset).starts_with(text) &&
        digest_of_lines(bytes, offset, text.size()) == digest) {
      if (number == line) return offset;
      elsewhere.push_back(offset);
    }
    start = end + 1;
  }
  return elsewhere.size() == 1 ? std::optional(elsewhere.front()) : std::nullopt;
}

std::string digest_of_lines(std::string_view bytes, std::size_t offset, std::size_t length) {
  constexpr std::size_t kDigits = 16;
  const std::size_t start = bytes.substr(0, offset).rfind('\n') + 1;
  std::string lines(bytes.substr(start, std::min(bytes.find('\n', offset + length), bytes.size()) - start));
  std::erase(lines, '\r');
  return fingerprint(lines).substr(0, kDigits);
}

Config written_values(std::span<const Knob> knobs) {
  const auto is_default = [](const Knob& knob) { return knob.applies == Knob::Applies::kByDefault; };
  std::map<std::string, std::vector<const Knob*>> by_name;
  for (const Knob& knob : knobs) {
    const auto outranks = [&](const Knob& other) { return other.name == knob.name && !is_default(other); };
    if (!is_default(knob) || std::ranges::none_of(knobs, outranks)) by_name[knob.name].push_back(&knob);
  }
  Config values;
  for (const auto& [name, own] : by_name) {
    const DimValue first = own.front()->value();
    if (std::ranges::all_of(own, [&](const Knob* knob) { return knob->says(first); })) values.emplace(name, first);
  }
  return values;
}

std::vector<KnobChange> changes_for(std::span<const Knob> knobs, const Config& config) {
  const Config written = written_values(knobs);
  std::vector<KnobChange> changes;
  for (const Knob& knob : knobs) {
    const auto wanted = config.find(knob.name);
    if (wanted == config.end() || knob.says(wanted->second)) continue;
    const auto as_written = written.find(knob.name);
    if (as_written != written.end() && Knob{.text = to_string(as_written->second)}.says(wanted->second)) continue;
    changes.push_back({&knob, knob.spelling_of(wanted->second)});
  }
  return changes;
}

}  // namespace ptxtune
