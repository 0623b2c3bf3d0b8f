#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "space/space.hpp"

namespace ptxtune::space {
namespace {

template <typename Number>
std::optional<DimValue> whole_text_as(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<DimValue> parse_like(const DimValue& example, std::string_view text) {
  if (std::holds_alternative<std::int64_t>(example)) return whole_text_as<std::int64_t>(text);
  if (std::holds_alternative<double>(example)) return whole_text_as<double>(text);
  if (std::holds_alternative<std::string>(example)) return std::string(text);
  if (text == "true" || text == "True" || text == "1") return true;
  if (text == "false" || text == "False" || text == "0") return false;
  return std::nullopt;
}

DimValue value_for(const Dimension& dimension, std::string_view text) {
  std::vector<std::string> spellings;
  for (const DimValue& value : dimension.values)
    if (spellings.emplace_back(to_string(value)) == text) return value;
  for (const DimValue& example : dimension.values)
    if (std::optional<DimValue> value = parse_like(example, text)) return *value;
  throw InputError("--set {0}={1}: '{1}' is not the kind of value that {0} takes ({2:.200})", dimension.name, text,
                   fmt::format("{}", fmt::join(spellings, ", ")));
}

}  // namespace

bool pin(std::vector<Dimension>& dimensions, std::string_view name, std::string_view text) {
  const auto found = std::find_if(dimensions.begin(), dimensions.end(),
                                  [&](const Dimension& dimension) { return dimension.name == name; });
  if (found == dimensions.end()) return false;
  found->values = {value_for(*found, text)};
  return true;
}

}  // namespace ptxtune::space
