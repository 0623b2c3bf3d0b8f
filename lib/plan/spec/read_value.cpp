#include <bit>
#include <charconv>

#include "base/text.hpp"
#include "formats/arguments.hpp"
#include "spec/sections.hpp"

namespace ptxtune::spec {
namespace {

/// TOML's integers and the expressions' are signed, so the upper half of u64 is written as a string of digits.
std::optional<Bits> wide_unsigned(const Node& node, ElementType type) {
  if (type != ElementType::kU64 || !node.is<std::string>()) return std::nullopt;
  std::string_view digits = node.string();
  const bool hex = digits.starts_with("0x");
  digits.remove_prefix(hex ? 2 : 0);
  Bits value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, hex ? 16 : 10);
  return error == std::errc() && end == digits.data() + digits.size() ? std::optional(value) : std::nullopt;
}

formulas::Value read_scalars(const Node& node, ElementType type, const Scope& scope) {
  if (node.is<Node::Array>()) {
    std::vector<formulas::Value> items;
    for (const Node& item : node.items()) items.push_back(read_scalars(item, type, scope));
    if (items.empty()) node.place.fail("'{}' needs at least one value", node.key);
    return formulas::Value::of_struct(items, 1, node.place);
  }
  formulas::Scalar scalar{type};
  if (node.is<std::string>() && !wide_unsigned(node, type)) {
    scalar.value = is_float(type) ? scope.real_formula(node) : scope.device_formula(node);
  } else {
    scalar.value = read_element(node, type, scope);
  }
  return formulas::Value::of(std::move(scalar), node.place);
}

formulas::Value read_struct(const Node& table, const Scope& scope) {
  table.allow_keys({"struct", "align"});
  std::vector<formulas::Value> members;
  for (const Node& member : table.at("struct").items()) members.push_back(read_value(member, scope));
  const Node* align = table.find("align");
  return formulas::Value::of_struct(members, align != nullptr ? read_alignment(*align, scope) : 1, table.place);
}

/// A constant may spell a type as a spec does, or as C++ does. Nothing when `name` is not a string constant.
std::optional<ElementType> type_in_constant(const std::string& name, const Place& place, const Scope& scope) {
  if (!scope.strings.contains(name)) return std::nullopt;
  const std::string word = to_string(scope.strings.at(name));
  for (const auto type : {parse_element_type(word), element_type_of(word), element_type_of("__" + word)}) {
    if (type) return type;
  }
  place.fail("the constant '{}' is \"{}\", which is not a type{}", name, word, advice(word, element_type_names()));
}

}  // namespace

ElementType read_type(const Node& node, const Scope& scope) {
  if (const auto type = node.is<std::string>() ? type_in_constant(node.string(), node.place, scope) : std::nullopt)
    return *type;
  return parse_element_type(node.one_of(element_type_names())).value_or(ElementType::kU8);
}

std::uint32_t read_alignment(const Node& node, const Scope& scope) {
  const auto bytes = static_cast<std::uint32_t>(scope.constant(node, 1, 256));
  if (!std::has_single_bit(bytes)) node.place.fail("'align' must be a power of two");
  return bytes;
}

formulas::Address read_address(const Node& table, const Place& place, const Scope& scope) {
  const Node& name = table.at("buffer");
  const formulas::Buffer& buffer = scope.buffer(name.string(), name.place);
  const Node* offset = table.find("offset");
  return {buffer.name, offset != nullptr ? scope.formula(*offset) : Term(), size_of(buffer.type), place};
}

Bits read_element(const Node& node, ElementType type, const Scope& scope) {
  if (const auto wide = wide_unsigned(node, type)) return *wide;
  if (node.is<double>()) return node.place.blame([&] { return to_bits(type, node.number()); });
  const std::int64_t value = scope.constant(node);
  return node.place.blame([&] { return to_bits(type, value); });
}

formulas::Value read_value(const Node& node, const Scope& scope) {
  if (node.is<std::string>())
    return formulas::Value::of(formulas::Address{scope.buffer(node.string(), node.place).name}, node.place);
  if (!node.is<Node::Table>()) node.expected("buffer names and typed values such as { i32 = 4 }");
  if (node.find("struct") != nullptr) return read_struct(node, scope);
  if (node.find("buffer") != nullptr) {
    node.allow_keys({"buffer", "offset"});
    return formulas::Value::of(read_address(node, node.place, scope), node.place);
  }

  std::vector<std::string> keys = element_type_names();
  keys.insert(keys.end(), {"struct", "buffer", "tensor_map", "texture"});
  for (const auto& constant : scope.strings) keys.push_back(constant.first);
  node.allow_keys(keys);
  if (node.members().size() != 1) node.place.fail("a value has exactly one type, as in {{ i32 = 4 }}");
  const Node& typed = node.members().front();
  std::optional<ElementType> type = parse_element_type(typed.key);
  if (!type) type = type_in_constant(typed.key, typed.key_place, scope);
  if (!type) return read_descriptor(typed, node.place, scope);
  // Plans have always held a bool argument as a u8.
  return read_scalars(typed, *type == ElementType::kBool ? ElementType::kU8 : *type, scope);
}

}  // namespace ptxtune::spec
