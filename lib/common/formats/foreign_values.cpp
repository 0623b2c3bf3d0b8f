#include "formats/foreign_values.hpp"

#include <limits>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ptxtune {

bool opens_json_object(std::string_view text) {
  for (text = trimmed(text); text.starts_with("//") || text.starts_with("/*"); text = trimmed(text)) {
    const std::string_view closer = text[1] == '/' ? "\n" : "*/";
    const std::size_t end = text.find(closer, 2);
    if (end == std::string_view::npos) return false;
    text.remove_prefix(end + closer.size());
  }
  return text.starts_with('{');
}

const Json& field_of(const Json& object, const std::string& name) {
  static const Json kAbsent;
  const auto found = object.find(name);
  return found == object.end() ? kAbsent : *found;
}

std::string text_of(const Json& object, const std::string& name) {
  const Json& value = field_of(object, name);
  return value.is_string() ? value.get<std::string>() : "";
}

DimValue foreign_value(const Json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) return value.get<double>();
  const bool too_large = value.is_number_unsigned() &&
                         value.get<std::uint64_t>() > std::uint64_t{std::numeric_limits<std::int64_t>::max()};
  if (value.is_number_integer() && !too_large) return value.get<std::int64_t>();
  return value.dump();
}

std::string problem_size_name(std::size_t axis, std::size_t axes) {
  return axes == 1 ? "problem_size" : fmt::format("problem_size_{}", axis);
}

}  // namespace ptxtune
