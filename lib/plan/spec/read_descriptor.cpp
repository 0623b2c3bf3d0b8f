#include <algorithm>

#include "base/text.hpp"
#include "spec/sections.hpp"

namespace ptxtune::spec {
namespace {

template <typename Enum, std::size_t Count>
Enum read_word(const Node& node, const std::array<std::string_view, Count>& words) {
  return static_cast<Enum>(std::ranges::find(words, node.one_of({words.begin(), words.end()})) - words.begin());
}

/// A formula, or as NVIDIA spells it: "128B" or "none".
Term read_bytes(const Node& node, const Scope& scope) {
  if (!node.is<std::string>() || scope.is_dimension(node.string())) return scope.formula(node);
  const std::string word = lower_case(node.string());
  for (const std::int64_t bytes : {0, 16, 32, 64, 128, 256}) {
    if (word == (bytes == 0 ? "none" : fmt::format("{}b", bytes))) return Term(bytes, node.place);
  }
  return scope.formula(node);
}

struct DescriptorReader {
  const Scope& scope;
  bool takes_bytes = false;  ///< Single terms are numbers of bytes.

  void operator()(const Node& node, Term& term) const {
    term = takes_bytes ? read_bytes(node, scope) : scope.formula(node);
  }
  void operator()(const Node& node, std::vector<Term>& axes) const {
    for (const Node& axis : node.one_or_many()) axes.push_back(scope.formula(axis));
  }
  void operator()(const Node& node, bool& flag) const { flag = node.boolean(); }
  void operator()(const Node& node, TensorFill& fill) const {
    fill = read_word<TensorFill>(node, TensorMap::kFillNames);
  }
  void operator()(const Node& node, TextureFilter& filter) const {
    filter = read_word<TextureFilter>(node, Texture::kFilterNames);
  }
  void operator()(const Node& node, std::vector<TextureAddressing>& modes) const {
    modes.clear();
    for (const Node& mode : node.one_or_many())
      modes.push_back(read_word<TextureAddressing>(mode, Texture::kAddressingNames));
  }
};

/// What both kinds say of the elements that they describe.
template <typename Described>
void read_elements_of(const Node& table, const Place& place, const Scope& scope, Described& descriptor) {
  descriptor.start = read_address(table, place, scope);
  if (descriptor.shape.empty() || descriptor.shape.size() > Described::kMostAxes)
    table.at("shape").place.fail("'shape' takes 1 to {} sizes, the innermost first", Described::kMostAxes);
  const Node* type = table.find("type");
  descriptor.type = type != nullptr ? read_type(*type, scope) : scope.buffer(descriptor.start.buffer, place).type;
}

formulas::Value read_tensor_map(const Node& table, const Place& place, const Scope& scope) {
  formulas::TensorMap map;
  read_fields(table, map, {"buffer", "offset", "type", "align"}, DescriptorReader{scope, true});
  const Node& box = table.at("box");
  const std::size_t rank = table.at("shape").one_or_many().size();
  if (map.box.size() != rank) box.place.fail("'box' has {} axes, but 'shape' has {}", map.box.size(), rank);
  if (!map.strides.empty() && map.strides.size() == rank && map.strides[0].text() == "1")
    map.strides.erase(map.strides.begin());
  if (!map.strides.empty() && map.strides.size() + 1 != rank) {
    table.at("strides").place.fail(
        "'strides' takes a number of elements for each axis but the first, whose stride is 1; 'shape' has {} axes",
        rank);
  }
  read_elements_of(table, place, scope, map);
  formulas::Value value = formulas::Value::of(std::move(map), place);
  if (const Node* align = table.find("align")) value.declared.align = read_alignment(*align, scope);
  return value;
}

formulas::Value read_texture(const Node& table, const Place& place, const Scope& scope) {
  formulas::Texture texture;
  read_fields(table, texture, {"buffer", "offset", "type", "normalised"}, DescriptorReader{scope});
  if (const Node* normalized = table.find("normalised")) texture.normalized = normalized->boolean();
  read_elements_of(table, place, scope, texture);
  if (table.find("array") == nullptr)
    texture.array = Term(texture.is_sampled() && scope.buffer(texture.start.buffer, place).role == Role::kIn ? 1 : 0);
  return formulas::Value::of(std::move(texture), place);
}

}  // namespace

formulas::Value read_descriptor(const Node& table, const Place& place, const Scope& scope) {
  return table.key == "tensor_map" ? read_tensor_map(table, place, scope) : read_texture(table, place, scope);
}

}  // namespace ptxtune::spec
