#include <algorithm>

#include "base/text.hpp"
#include "spec/sections.hpp"

namespace ptxtune::spec {
namespace {

template <typename Enum, std::size_t Count>
Enum read_word(const Node& node, const std::array<std::string_view, Count>& words) {
  return static_cast<Enum>(std::ranges::find(words, node.one_of({words.begin(), words.end()})) - words.begin());
}

std::vector<Formula> read_axes(const Node& node, const Scope& scope) {
  std::vector<Formula> axes;
  for (const Node& axis : node.one_or_many()) axes.push_back(scope.formula(axis));
  return axes;
}

/// A formula, or as NVIDIA spells it: "128B" or "none".
Formula read_bytes(const Node& node, const Scope& scope) {
  if (!node.is<std::string>() || scope.is_dimension(node.string())) return scope.formula(node);
  const std::string word = lower_case(node.string());
  for (const std::int64_t bytes : {0, 16, 32, 64, 128, 256}) {
    if (word == (bytes == 0 ? "none" : fmt::format("{}b", bytes))) return literal(bytes, node.place);
  }
  return scope.formula(node);
}

TensorMapSpec read_tensor_map(const Node& table, const Scope& scope) {
  table.allow_keys({"buffer", "offset", "type", "shape", "box", "strides", "swizzle", "interleave", "l2_promotion",
                    "fill", "align"});
  TensorMapSpec map{.box = read_axes(table.at("box"), scope)};
  for (const Node& member : table.members()) {
    if (member.key == "strides") map.strides = read_axes(member, scope);
    if (member.key == "swizzle") map.swizzle = read_bytes(member, scope);
    if (member.key == "interleave") map.interleave = read_bytes(member, scope);
    if (member.key == "l2_promotion") map.l2_promotion = read_bytes(member, scope);
    if (member.key == "fill") map.fill = read_word<TensorMap::Fill>(member, TensorMap::kFillNames);
    if (member.key == "align") map.align = read_alignment(member, scope);
  }
  const std::size_t rank = table.at("shape").one_or_many().size();
  if (map.box.size() != rank) table.at("box").place.fail("'box' has {} axes, but 'shape' has {}", map.box.size(), rank);
  if (!map.strides.empty() && map.strides.size() == rank && map.strides[0].expression.text() == "1")
    map.strides.erase(map.strides.begin());
  if (!map.strides.empty() && map.strides.size() + 1 != rank) {
    table.at("strides").place.fail(
        "'strides' takes a number of elements for each axis but the first, whose stride is 1; 'shape' has {} axes",
        rank);
  }
  return map;
}

TextureSpec read_texture(const Node& table, const Scope& scope) {
  table.allow_keys({"buffer", "offset", "type", "shape", "channels", "filter", "addressing", "normalized", "normalised",
                    "as_float", "array"});
  TextureSpec spec;
  Texture& texture = spec.sampling;
  for (const Node& member : table.members()) {
    if (member.key == "channels") spec.channels = scope.formula(member);
    if (member.key == "filter") texture.filter = read_word<Texture::Filter>(member, Texture::kFilterNames);
    if (member.key == "normalized" || member.key == "normalised") texture.normalized = member.boolean();
    if (member.key == "as_float") texture.as_float = member.boolean();
    if (member.key == "array") spec.array = scope.formula(member);
    if (member.key != "addressing") continue;
    texture.addressing.clear();
    for (const Node& mode : member.one_or_many())
      texture.addressing.push_back(read_word<Texture::Addressing>(mode, Texture::kAddressingNames));
  }
  return spec;
}

}  // namespace

DescriptorSpec read_descriptor(const Node& table, const Scope& scope) {
  DescriptorSpec descriptor;
  const bool is_map = table.key == "tensor_map";
  if (is_map) descriptor.kind = read_tensor_map(table, scope);
  if (!is_map) descriptor.kind = read_texture(table, scope);
  descriptor.address = read_address(table, scope);
  descriptor.shape = read_axes(table.at("shape"), scope);
  if (const std::size_t most = is_map ? 5 : 3; descriptor.shape.empty() || descriptor.shape.size() > most) {
    table.at("shape").place.fail("'shape' takes 1 to {} sizes, the innermost first", most);
  }
  if (const Node* type = table.find("type")) descriptor.type = read_type(*type, scope);
  return descriptor;
}

}  // namespace ptxtune::spec
