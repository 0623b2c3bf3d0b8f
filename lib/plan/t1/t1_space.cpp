#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <set>

#include "base/text.hpp"
#include "expr/value.hpp"
#include "formats/foreign_values.hpp"
#include "t1/t1_sections.hpp"

namespace ptxtune::t1 {
namespace {

std::string parameter_name(const JsonNode& node) {
  auto name = node.as<std::string>();
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 || !std::ranges::all_of(name, in_name))
    node.fail(fmt::format("'{}' cannot be a macro's name; use letters, digits and _", excerpt(name)));
  return name;
}

std::vector<DimValue> written_values(const JsonNode& values) {
  if (!values.json().is_array())
    return place_of(values).blame([&] { return expr::evaluate_list(values.as<std::string>()); });
  std::vector<DimValue> listed;
  for (const Json& value : values.elements()) listed.push_back(foreign_value(value));
  return listed;
}

/// Values stay as they are written, except that `[1.0, 2.0]` of an integer type are integers.
DimValue typed_value(const DimValue& value, std::string_view type, const JsonNode& values) {
  const expr::Value held = expr::Value::of(value);
  const bool integral = type == "int" || type == "uint";
  const bool whole = held.is_number() && held.as_float() == std::floor(held.as_float());
  const bool fits = integral ? whole && std::fabs(held.as_float()) < 0x1p63 && (type == "int" || held.as_float() >= 0)
                             : type == "string" || held.is_number();
  if (!fits) values.fail(fmt::format("'{}' is not a value of the Type '{}'", excerpt(to_string(value)), type));
  if (to_string(value).find_first_of(std::string_view("\n\r\0", 3)) != std::string::npos)
    values.fail("a value has a line break or a NUL");
  return integral && !held.is_whole() ? DimValue(static_cast<std::int64_t>(held.real)) : value;
}

Dimension read_parameter(const JsonNode& parameter) {
  constexpr std::array<std::string_view, 5> kTypes{"int", "uint", "float", "bool", "string"};
  const std::string_view type = kTypes.at(parameter.at("Type").one_of(kTypes));
  const JsonNode values = parameter.at("Values");
  Dimension dimension{parameter_name(parameter.at("Name")), {}};
  std::set<DimValue> seen;  // Joined lists often overlap.
  for (const DimValue& written : written_values(values))
    if (DimValue value = typed_value(written, type, values); seen.insert(value).second)
      dimension.values.push_back(std::move(value));
  if (dimension.values.empty()) values.fail("the space is empty: the list has no values");
  return dimension;
}

std::optional<DimValue> default_of(const JsonNode& parameter, const Dimension& dimension) {
  if (dimension.values.size() == 1) return dimension.values.front();
  const std::optional<JsonNode> given = parameter.find("Default");
  if (!given) return std::nullopt;
  const bool wrapped = given->json().is_array() && given->json().size() == 1;
  const DimValue wanted = foreign_value(wrapped ? given->json().front() : given->json());
  const expr::Value number = expr::Value::of(wanted);
  for (const DimValue& value : dimension.values) {
    const expr::Value other = expr::Value::of(value);
    if (value == wanted || (number.is_number() && other.is_number() && number.as_float() == other.as_float()))
      return value;
  }
  return std::nullopt;
}

}  // namespace

void read_space(const JsonNode& section, spec::Spec& spec) {
  const std::optional<JsonNode> parameters = section.at("TuningParameters");
  Config defaults;
  std::size_t values = 0;
  for (const JsonNode& parameter : elements_of(parameters)) {
    const Dimension& dimension = spec.space.dimensions.emplace_back(read_parameter(parameter));
    values += dimension.values.size();
    if (values > space::kMaxValues || spec.space.dimensions.size() > space::kMaxDimensions)
      parameter.fail(fmt::format("a space has at most {} parameters, with {} values among them", space::kMaxDimensions,
                                 space::kMaxValues));
    if (std::optional<DimValue> value = default_of(parameter, dimension)) defaults[dimension.name] = std::move(*value);
  }
  const std::optional<JsonNode> conditions = section.find("Conditions");
  for (const JsonNode& condition : elements_of(conditions)) {
    const JsonNode text = condition.at("Expression");
    spec.space.constraints.push_back({formula_of(text.as<std::string>(), text, spec.space).expression(), text.where()});
  }
  // `Default` is outside the schema and often breaks a condition in real files, so a bad one is no error.
  if (defaults.size() == spec.space.dimensions.size() && space::Space(spec.space).locate(defaults))
    spec.start = std::move(defaults);
  spec.start_place = place_of(*parameters);
}

}  // namespace ptxtune::t1
