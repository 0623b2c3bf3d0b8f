#include "input/place.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"

namespace ptxtune {
namespace {

std::string_view line_of(std::string_view text, std::uint32_t line) {
  for (; line > 1; --line) {
    const std::size_t end = text.find('\n');
    if (end == text.npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find('\n'));
}

/// The line's UTF-8 characters, with control characters as spaces so that the caret lines up.
std::vector<std::string> characters_of(std::string_view line) {
  std::vector<std::string> characters;
  for (const char byte : line) {
    const auto code = static_cast<unsigned char>(byte);
    if (starts_character(byte) || characters.empty()) characters.emplace_back();
    characters.back() += code < ' ' ? ' ' : byte;
  }
  return characters;
}

/// The characters of the escape at the start of `text`, which stands for one.
std::size_t escape_length(std::string_view text) {
  if (text.starts_with("\\u")) return 6;
  return text.starts_with("\\U") ? 10 : 2;
}

}  // namespace

Place::Place(std::string name) : source_(std::make_shared<SourceText>(SourceText{.name = std::move(name)})) {}

Place::Place(std::shared_ptr<const SourceText> source, std::uint32_t line, std::uint32_t column)
    : source_(std::move(source)), line_(line), column_(std::max(column, 1U)) {}

Place Place::inside(std::string_view value, std::size_t offset) const {
  if (line_ == 0) return *this;
  const std::string_view line = line_of(source_->text, line_);
  if (line.empty()) return *this;
  std::string_view rest = std::string_view(source_->text).substr(line.data() - source_->text.data());
  Place place(source_, line_, 1);
  const auto pass = [&](std::size_t characters) {
    for (; characters > 0 && !rest.empty(); --characters) {
      place.line_ += rest[0] == '\n' ? 1 : 0;
      place.column_ = rest[0] == '\n' ? 1 : place.column_ + 1;
      rest.remove_prefix(std::find_if(rest.begin() + 1, rest.end(), starts_character) - rest.begin());
    }
  };
  pass(column_ - 1);
  const bool has_escapes = rest.starts_with('"');
  const bool has_lines = rest.starts_with(R"(""")") || rest.starts_with("'''");
  pass(has_lines ? 3 : 1);
  if (has_lines && rest.starts_with('\n')) pass(1);
  for (auto left = std::ranges::count_if(value.substr(0, offset), starts_character);; --left) {
    // A backslash at the end of a line stands for nothing, and takes the blanks after it along.
    while (has_escapes && rest.starts_with('\\') && rest.find_first_not_of(" \t\n", 1) > 1)
      pass(rest.find_first_not_of(" \t\n", 1));
    if (left == 0) return place;
    pass(has_escapes && rest.starts_with('\\') ? escape_length(rest) : 1);
  }
}

std::string Place::name() const {
  if (!source_) return "the spec";
  return line_ == 0 ? source_->name : fmt::format("{}:{}:{}", source_->name, line_, column_);
}

std::string Place::describe(std::string_view message) const {
  std::string heading = fmt::format("{}: {}", name(), message);
  if (line_ == 0) return heading;

  constexpr std::size_t kWidth = 120;
  const std::vector<std::string> characters = characters_of(line_of(source_->text, line_));
  const std::size_t caret = std::min<std::size_t>(column_ - 1, characters.size());
  const std::size_t first = caret < kWidth ? 0 : caret - kWidth / 2;
  std::string shown;
  for (std::size_t i = first; i < std::min(characters.size(), first + kWidth); ++i) shown += characters[i];
  return fmt::format("{}\n  {}\n  {}^", heading, shown, std::string(caret - first, ' '));
}

}  // namespace ptxtune
