#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "expr/value.hpp"
#include "formats/data.hpp"
#include "t1/t1_sections.hpp"

namespace ptxtune::t1 {
namespace {

/// Of data that the reader itself has to compute.
constexpr std::uint64_t kMaxGeneratedBytes = std::uint64_t{1} << 30U;

void require_generable(const JsonNode& argument, ElementType type, std::uint64_t len) {
  if (len > kMaxGeneratedBytes / size_of(type))
    argument.fail(fmt::format("more than {} bytes to generate; give them as a BinaryRaw file", kMaxGeneratedBytes));
}

RandomInit random_contents(const JsonNode& argument, const std::string& name, ElementType type) {
  RandomInit random = default_random(name, type);
  argument.read("RandomSeed", random.seed);
  double top = 0;
  argument.read("FillValue", top);
  if (top != 0) {
    random.min = std::min(top, 0.0);
    random.max = std::max(top, 0.0) + (is_float(type) ? 0 : 1);
    random.stated = has_default_range(random, type);
  }
  place_of(argument).blame([&] { check_random_range(random, type); });
  return random;
}

std::string generated_bytes(const JsonNode& source, ArgumentType type, std::uint64_t len) {
  const expr::Expression expression(expression_text(source), expr::Dialect::kPython);
  expression.require_names({"i"});
  std::int64_t index = 0;
  const expr::Lookup lookup = [&](std::string_view) { return DimValue(index); };
  std::string bytes;
  bytes.reserve(len * size_of(type.element));
  for (; static_cast<std::uint64_t>(index) < len / type.width; ++index) {
    const DimValue result = expression.value(lookup);
    const expr::Value value = expr::Value::of(result);
    if (!value.is_number()) throw InputError("element {} is a string", index);
    const Bits bits = value.is_whole() ? to_bits(type.element, value.integer) : to_bits(type.element, value.real);
    for (std::size_t lane = 0; lane < type.width; ++lane)
      bytes.append(reinterpret_cast<const char*>(&bits), size_of(type.element));
  }
  return bytes;
}

}  // namespace

ArgumentType argument_type(const JsonNode& argument) {
  using enum ElementType;
  constexpr std::array<std::pair<std::string_view, ElementType>, 12> kNames{{{"bool", kU8},
                                                                             {"int8", kI8},
                                                                             {"int16", kI16},
                                                                             {"int32", kI32},
                                                                             {"int64", kI64},
                                                                             {"uint8", kU8},
                                                                             {"uint16", kU16},
                                                                             {"uint32", kU32},
                                                                             {"uint64", kU64},
                                                                             {"half", kF16},
                                                                             {"float", kF32},
                                                                             {"double", kF64}}};
  const JsonNode type = argument.at("Type");
  const auto word = type.as<std::string>();
  if (word == "custom") return {kU8, std::max<std::size_t>(argument.at("TypeSize").as<std::uint16_t>(), 1)};
  std::vector<std::string> known;
  for (const auto& [name, element] : kNames) {
    if (word == known.emplace_back(name)) return {element, 1};
    for (const std::size_t width : {2U, 4U, 8U, 16U})
      if (is_float(element) && word == fmt::format("{}{}", name, width)) return {element, width};
  }
  type.fail(fmt::format("unknown type '{}'{}", excerpt(word), suggestion(word == "int" ? "int32" : word, known)));
}

Bits fill_value(const JsonNode& argument, ElementType type) {
  const JsonNode value = argument.at("FillValue");
  const Json& json = value.json();
  if (json.is_boolean()) return to_bits(type, std::int64_t{json.get<bool>() ? 1 : 0});
  if (!json.is_number()) value.expected("a number");
  if (json.is_number_unsigned() && type == ElementType::kU64) return json.get<std::uint64_t>();
  const bool exact = json.is_number_integer() && json.get<double>() < 0x1p63;
  return place_of(value).blame(
      [&] { return exact ? to_bits(type, json.get<std::int64_t>()) : to_bits(type, json.get<double>()); });
}

Contents read_contents(const JsonNode& argument, const std::string& name, ArgumentType type, std::uint64_t len,
                       const std::filesystem::path& t1_file) {
  constexpr std::array<std::string_view, 6> kFills{"Constant",  "Random", "Generator",
                                                   "BinaryRaw", "Script", "BinaryHDF"};
  const std::optional<JsonNode> given = argument.find("FillType");
  const std::string_view fill = given ? kFills.at(given->one_of(kFills)) : "Constant";
  if (fill == "Constant") return {FillInit{argument.find("FillValue") ? fill_value(argument, type.element) : 0}};
  if (fill == "Random") return {random_contents(argument, name, type.element)};
  if (fill == "Script" || fill == "BinaryHDF")
    argument.at("FillType").fail(fmt::format("'{}' is not supported; save the data as a BinaryRaw file", fill));
  const JsonNode source = argument.at("DataSource");
  const spec::Place place = place_of(source);
  if (fill == "BinaryRaw") return {.data = spec::DataSpec{.file = find_file(source, t1_file), .place = place}};
  require_generable(argument, type.element, len);
  return {.data =
              spec::DataSpec{.bytes = place.blame([&] { return generated_bytes(source, type, len); }), .place = place}};
}

spec::DataSpec as_data(Contents contents, ElementType type, std::uint64_t len, const JsonNode& argument) {
  if (contents.data) return std::move(*contents.data);
  require_generable(argument, type, len);
  const Buffer buffer{.type = type, .init = std::move(contents.init)};
  return {.bytes = initial_bytes(buffer, len, PlanFolder({})), .place = place_of(argument)};
}

}  // namespace ptxtune::t1
