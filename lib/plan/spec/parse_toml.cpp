// The only file that sees toml++, which it compiles in.
#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "input/limits.hpp"
#include "spec/node.hpp"

// toml++ 3.3 asserts, or with NDEBUG assumes, things that malformed input breaks; it then goes on to report the error.
#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 64
#include <toml++/impl/preprocessor.h>
#undef TOML_ASSERT
#undef TOML_ASSERT_ASSUME
#undef TOML_ASSUME
#define TOML_ASSERT(condition) static_cast<void>(0)
#define TOML_ASSERT_ASSUME(condition) static_cast<void>(0)
#define TOML_ASSUME(condition) static_cast<void>(0)
#include <toml++/toml.h>

namespace ptxtune::spec {
namespace {

/// Bounds memory: a value of two characters takes a few hundred bytes once it is parsed.
constexpr std::size_t kMaxTomlValues = 2'000'000;

using Source = std::shared_ptr<const SourceText>;

/// The length of the comment or string at the start of `text`, or 0.
std::size_t quoted_length(std::string_view text) {
  if (text[0] == '#') return std::min(text.find('\n'), text.size());
  if (text[0] != '"' && text[0] != '\'') return 0;
  const std::string_view quote = text.substr(0, text.starts_with(std::string(3, text[0])) ? 3 : 1);
  std::size_t end = quote.size();
  while (end < text.size() && !text.substr(end).starts_with(quote)) {
    if (text[end] == '\n' && quote.size() == 1) return end;
    end += text[end] == '\\' && quote[0] == '"' ? 2 : 1;
  }
  end += quote.size();
  while (quote.size() == 3 && end < text.size() && text[end] == quote[0]) ++end;
  return std::min(end, text.size());
}

Place place_of_offset(const Source& source, std::size_t offset) {
  const std::string_view before = std::string_view(source->text).substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  const auto column = std::ranges::count_if(line, starts_character);
  return {source, static_cast<std::uint32_t>(std::ranges::count(before, '\n') + 1),
          static_cast<std::uint32_t>(column + 1)};
}

/// Refuses what toml++ 3.3 does not survive: very long dotted keys, and some characters outside strings.
void screen_toml(const Source& source) {
  const std::string_view text = source->text;
  int dots = 0;
  std::size_t values = 0;
  for (std::size_t i = 0; i < text.size(); i += std::max<std::size_t>(1, quoted_length(text.substr(i)))) {
    if (text[i] == '\n' || text[i] == '=' || text[i] == ',') dots = 0;
    if (text[i] == '.' && ++dots > kMaxNesting) {
      place_of_offset(source, i).fail("keys are nested deeper than the limit of {}", kMaxNesting);
    }
    if (std::string_view(",=.[{").find(text[i]) != text.npos && ++values > kMaxTomlValues) {
      place_of_offset(source, i).fail("the spec has more values than the limit of {}", kMaxTomlValues);
    }
    if ((text[i] & 0x80) != 0) {
      place_of_offset(source, i).fail(
          "only ASCII may stand outside strings and comments; use straight quotes and plain spaces");
    }
  }
}

Place place_of(const Source& source, const toml::source_region& region) {
  return {source, region.begin.line, region.begin.column};
}

Node convert(const toml::node& from, const Source& source, std::string_view key, const Place& key_place, int depth) {
  Node node{.key = std::string(key), .key_place = key_place, .place = place_of(source, from.source())};
  if (depth > kMaxNesting) node.place.fail("values are nested deeper than the limit of {}", kMaxNesting);
  if (const toml::table* table = from.as_table()) {
    std::vector<std::pair<const toml::key*, const toml::node*>> members;
    for (const auto& [name, member] : *table) members.emplace_back(&name, &member);
    std::ranges::sort(members, [](auto a, auto b) { return a.first->source().begin < b.first->source().begin; });
    for (const auto& [name, member] : members) {
      node.children.push_back(convert(*member, source, name->str(), place_of(source, name->source()), depth + 1));
    }
  } else if (const toml::array* array = from.as_array()) {
    node.value = Node::Array{};
    for (const toml::node& item : *array) node.children.push_back(convert(item, source, key, key_place, depth + 1));
  } else if (const auto* integer = from.as_integer()) {
    node.value = integer->get();
  } else if (const auto* number = from.as_floating_point()) {
    node.value = number->get();
  } else if (const auto* boolean = from.as_boolean()) {
    node.value = boolean->get();
  } else if (const auto* text = from.as_string()) {
    node.value = text->get();
  } else {
    node.place.fail("a spec has no dates or times; put the value in quotes if it is a string");
  }
  return node;
}

}  // namespace

Node parse_toml(std::string text, std::string name) {
  const Source source = std::make_shared<const SourceText>(SourceText{std::move(name), std::move(text)});
  screen_toml(source);
  try {
    return convert(toml::parse(source->text), source, "", Place(source->name), 0);
  } catch (const toml::parse_error& error) {
    place_of(source, error.source()).fail("not valid TOML: {}", error.description());
  }
}

}  // namespace ptxtune::spec
