#include "formats/wire.hpp"

namespace ptxtune::wire {
namespace {

void add_members(JsonObject& object, const TensorMap& map) {
  object.add("shape", map.shape).add("box", map.box).add_unless_empty("strides", map.strides);
  object.add_if(map.swizzle != 0, "swizzle", map.swizzle).add_if(map.interleave != 0, "interleave", map.interleave);
  object.add_if(map.l2_promotion != 0, "l2_promotion", map.l2_promotion);
  object.add_if(map.fill != TensorMap().fill, "fill", word_for(map.fill));
}

void add_members(JsonObject& object, const Texture& texture) {
  object.add("shape", texture.shape).add_if(texture.channels != 1, "channels", texture.channels);
  object.add("filter", word_for(texture.filter))
      .add_list("addressing", texture.addressing, word_for<Texture::Addressing>);
  object.add("normalized", texture.normalized).add_if(texture.as_float, "as_float", true).add("array", texture.array);
}

TensorMap read_tensor_map(const JsonNode& node) {
  node.allow_only({"shape", "box", "strides", "swizzle", "interleave", "l2_promotion", "fill"},
                  {"kind", "buffer", "type", "offset"});
  TensorMap map;
  node.read("shape", map.shape);
  node.read("box", map.box);
  node.read("strides", map.strides);
  node.read("swizzle", map.swizzle);
  node.read("interleave", map.interleave);
  node.read("l2_promotion", map.l2_promotion);
  node.read("fill", map.fill, read_word<TensorMap::Fill>);
  return map;
}

Texture read_texture(const JsonNode& node) {
  node.allow_only({"shape", "channels", "filter", "addressing", "normalized", "as_float", "array"},
                  {"kind", "buffer", "type", "offset"});
  Texture texture;
  node.read("shape", texture.shape);
  node.read("channels", texture.channels);
  node.read("filter", texture.filter, read_word<Texture::Filter>);
  node.read_list("addressing", texture.addressing, read_word<Texture::Addressing>);
  node.read("normalized", texture.normalized);
  node.read("as_float", texture.as_float);
  texture.array = texture.is_sampled();
  node.read("array", texture.array);
  return texture;
}

}  // namespace

Json descriptor_json(const Patch& patch) {
  const auto* map = std::get_if<TensorMap>(&patch.descriptor);
  JsonObject object;
  object.add("kind", map != nullptr ? "tensor_map" : "texture").add("buffer", patch.buffer);
  object.add_if(patch.value != Patch().value, "offset", quantity_json(patch.value)).add("type", name_of(patch.type));
  if (map != nullptr) add_members(object, *map);
  if (map == nullptr) add_members(object, std::get<Texture>(patch.descriptor));
  return object.take();
}

Patch read_descriptor(const JsonNode& node) {
  static constexpr auto kKinds = word_list("tensor_map", "texture");
  Patch patch{.buffer = node.at("buffer").as<std::string>(), .type = read_word<ElementType>(node.at("type"))};
  node.read("offset", patch.value, read_quantity);
  patch.descriptor = node.at("kind").one_of(kKinds) == 0 ? Descriptor(read_tensor_map(node)) : read_texture(node);
  return patch;
}

}  // namespace ptxtune::wire
