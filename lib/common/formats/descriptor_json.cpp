#include "formats/fields_json.hpp"
#include "formats/wire.hpp"

namespace ptxtune::wire {

Json descriptor_json(const Patch& patch) {
  const auto* map = std::get_if<TensorMap>(&patch.descriptor);
  JsonObject object;
  object.add("kind", map != nullptr ? "tensor_map" : "texture").add("buffer", patch.buffer);
  object.add_if(patch.value != Patch().value, "offset", quantity_json(patch.value)).add("type", name_of(patch.type));
  if (map != nullptr) add_fields(object, *map, NoLeaves());
  if (map == nullptr) add_fields(object, std::get<Texture>(patch.descriptor), NoLeaves());
  return object.take();
}

Patch read_descriptor(const JsonNode& node) {
  static constexpr auto kKinds = word_list("tensor_map", "texture");
  Patch patch{.buffer = node.at("buffer").as<std::string>(), .type = read_word<ElementType>(node.at("type"))};
  node.read("offset", patch.value, read_quantity);
  const auto read = [&](auto& descriptor) {
    allow_fields(node, descriptor, {}, "kind", "buffer", "type", "offset");
    read_fields(node, descriptor, NoLeaves());
  };
  if (node.at("kind").one_of(kKinds) == 0) {
    read(patch.descriptor.emplace<TensorMap>());
    return patch;
  }
  Texture& texture = patch.descriptor.emplace<Texture>();
  read(texture);
  if (!node.find("array")) texture.array = texture.is_sampled();
  return patch;
}

}  // namespace ptxtune::wire
