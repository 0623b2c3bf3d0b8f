#include <algorithm>

#include "base/error.hpp"
#include "expr/plain_text.hpp"
#include "formats/serialize.hpp"
#include "input/json_object.hpp"
#include "spec/formulas.hpp"

namespace ptxtune::formulas {
namespace {

using Sampling = ptxtune::Texture;
constexpr auto kToJson = [](const auto& part) { return as_json(part); };

template <typename Enum, std::size_t kCount>
std::string_view word_in(const std::array<std::string_view, kCount>& words, Enum value) {
  return words.at(static_cast<std::size_t>(value));
}

void add_unless(JsonObject& object, const char* key, const Term& term, std::int64_t usual = 0) {
  const Json json = as_json(term);
  object.add_if(json != Json(usual), key, json);
}

JsonObject& add_address(JsonObject& object, const Address& address) {
  add_unless(object.add("buffer", address.buffer), "offset", address.offset);
  return object;
}

void add_content(JsonObject& object, const Scalar& scalar) {
  object.add("kind", name_of(scalar.type)).add("value", as_json(scalar.value));
}

void add_content(JsonObject& object, const Address& address) { add_address(object.add("kind", "buffer"), address); }

void add_content(JsonObject& object, const TensorMap& map) {
  add_address(object.add("kind", "tensor_map"), map.start).add("type", name_of(map.type));
  object.add_list("shape", map.shape, kToJson).add_list("box", map.box, kToJson);
  object.add_list("strides", map.strides, kToJson);
  add_unless(object, "swizzle", map.swizzle);
  add_unless(object, "interleave", map.interleave);
  add_unless(object, "l2_promotion", map.l2_promotion);
  object.add("fill", word_in(ptxtune::TensorMap::kFillNames, map.fill));
}

void add_content(JsonObject& object, const Texture& texture) {
  const Sampling& sampling = texture.sampling;
  add_address(object.add("kind", "texture"), texture.start).add("type", name_of(texture.type));
  object.add_list("shape", texture.shape, kToJson).add("channels", as_json(texture.channels));
  object.add("filter", word_in(Sampling::kFilterNames, sampling.filter));
  object.add_list("addressing", sampling.addressing,
                  [](auto mode) { return word_in(Sampling::kAddressingNames, mode); });
  object.add("normalized", sampling.normalized).add("as_float", sampling.as_float).add("array", as_json(texture.array));
}

Json field_json(const Field& field) {
  JsonObject object;
  object.add_if(field.at != 0, "at", field.at);
  std::visit([&](const auto& content) { add_content(object, content); }, field.content);
  return object.take();
}

Json value_json(const Value& value) {
  if (value.fields.size() == 1 && value.fields[0].bytes() == value.bytes) return field_json(value.fields[0]);
  return JsonObject()
      .add("kind", "struct")
      .add("bytes", value.bytes)
      .add_list("fields", value.fields, field_json)
      .take();
}

Json symbol_json(const Symbol& symbol) {
  JsonObject object;
  object.add("name", symbol.name);
  if (const auto* source = std::get_if<Address>(&symbol.value)) return add_address(object, *source).take();
  return object.add("value", value_json(std::get<Value>(symbol.value))).take();
}

Term read_term(const JsonNode& node) {
  if (!node.json().is_string()) return Term(node.as<std::int64_t>());
  try {
    return expr::simplified(Term(node.as<std::string>(), expr::Dialect::kPython));
  } catch (const InputError& error) {
    node.fail(error.what());
  }
}

std::vector<Term> read_terms(const JsonNode& owner, std::string_view key, std::size_t fewest, std::size_t most) {
  std::vector<Term> terms;
  owner.read_list(key, terms, read_term);
  if (terms.size() < fewest || terms.size() > most)
    owner.at(key).expected(fmt::format("{} to {} formulas", fewest, most));
  return terms;
}

Shape read_axes(const JsonNode& owner, std::string_view key) {
  const std::vector<Term> axes = read_terms(owner, key, 3, 3);
  return {axes[0], axes[1], axes[2]};
}

ElementType read_element_type(const JsonNode& node) { return static_cast<ElementType>(node.one_of(kTypeNames)); }

/// Reads what may name a buffer.
class RunReader {
 public:
  explicit RunReader(const JsonNode& owner) {
    owner.read_list("buffers", buffers_, [](const JsonNode& node) { return node.at("name").as<std::string>(); });
  }

  [[nodiscard]] Buffer buffer(const JsonNode& node) const {
    static constexpr std::array<std::string_view, 4> kRoles{"in", "out", "inout", "scratch"};
    node.allow_only({"name", "type", "role", "len", "contents"});
    Buffer buffer{node.at("name").as<std::string>(), read_element_type(node.at("type")),
                  static_cast<Role>(node.at("role").one_of(kRoles)), read_term(node.at("len"))};
    if (const auto contents = node.find("contents")) buffer.contents = value(*contents);
    return buffer;
  }

  [[nodiscard]] Launch launch(const JsonNode& node) const {
    node.allow_only({"when", "grid", "block", "blocks_per_sm", "shared_bytes", "cooperative", "programmatic", "cluster",
                     "args", "symbols", "fills"});
    Launch launch{.grid = read_axes(node, "grid"), .block = read_axes(node, "block")};
    node.read("when", launch.when, read_term);
    node.read("blocks_per_sm", launch.blocks_per_sm, read_term);
    node.read("shared_bytes", launch.shared_bytes, read_term);
    node.read("cooperative", launch.cooperative, read_term);
    node.read("programmatic", launch.programmatic, read_term);
    if (node.find("cluster")) launch.cluster = read_axes(node, "cluster");
    node.read_list("args", launch.args, [&](const JsonNode& arg) { return value(arg); });
    node.read_list("symbols", launch.symbols, [&](const JsonNode& symbol) {
      const auto name = symbol.at("name").as<std::string>();
      return symbol.find("value") ? Symbol{name, value(symbol.at("value"))} : Symbol{name, address(symbol)};
    });
    node.read_list("fills", launch.fills, [&](const JsonNode& fill) {
      return Fill{address(fill).buffer, fill.at("byte").as<std::uint8_t>()};
    });
    return launch;
  }

 private:
  [[nodiscard]] Address address(const JsonNode& node) const {
    Address address{node.at("buffer").as<std::string>()};
    if (std::ranges::count(buffers_, address.buffer) != 1) node.at("buffer").expected("the name of one buffer");
    node.read("offset", address.offset, read_term);
    return address;
  }

  [[nodiscard]] TensorMap tensor_map(const JsonNode& node) const {
    TensorMap map{address(node), read_element_type(node.at("type")), read_terms(node, "shape", 1, 5)};
    const std::size_t rank = map.shape.size();
    map.box = read_terms(node, "box", rank, rank);
    if (node.find("strides")) map.strides = read_terms(node, "strides", rank - 1, rank - 1);
    node.read("swizzle", map.swizzle, read_term);
    node.read("interleave", map.interleave, read_term);
    node.read("l2_promotion", map.l2_promotion, read_term);
    map.fill = static_cast<ptxtune::TensorMap::Fill>(node.at("fill").one_of(ptxtune::TensorMap::kFillNames));
    return map;
  }

  [[nodiscard]] Texture texture(const JsonNode& node) const {
    Texture texture{address(node), read_element_type(node.at("type")), read_terms(node, "shape", 1, 3),
                    read_term(node.at("channels")), read_term(node.at("array"))};
    Sampling& sampling = texture.sampling;
    sampling.filter = static_cast<Sampling::Filter>(node.at("filter").one_of(Sampling::kFilterNames));
    node.read_list("addressing", sampling.addressing, [](const JsonNode& mode) {
      return static_cast<Sampling::Addressing>(mode.one_of(Sampling::kAddressingNames));
    });
    node.read("normalized", sampling.normalized);
    node.read("as_float", sampling.as_float);
    return texture;
  }

  [[nodiscard]] Field field(const JsonNode& node) const {
    std::uint64_t at = 0;
    node.read("at", at);
    const auto kind = node.at("kind").as<std::string>();
    if (kind == "buffer") return {at, address(node)};
    if (kind == "tensor_map") return {at, tensor_map(node)};
    if (kind == "texture") return {at, texture(node)};
    return {at, Scalar{read_element_type(node.at("kind")), read_term(node.at("value"))}};
  }

  [[nodiscard]] Value value(const JsonNode& node) const {
    const bool is_struct = node.at("kind").as<std::string>() == "struct";
    Value value = is_struct ? Value{node.at("bytes").as<std::uint32_t>()} : Value::of(field(node));
    if (is_struct) node.read_list("fields", value.fields, [&](const JsonNode& one) { return field(one); });
    for (const Field& one : value.fields) {
      if (one.at > value.bytes || one.bytes() > value.bytes - one.at) node.fail("a field lies outside its struct");
    }
    return value;
  }

  std::vector<std::string> buffers_;
};

}  // namespace

Json as_json(const Term& term) {
  const Term plain = expr::simplified(term);
  const DimValue constant = expr::constant_value(plain).value_or(std::string());
  if (const auto* number = std::get_if<std::int64_t>(&constant)) return *number;
  if (const auto* truth = std::get_if<bool>(&constant)) return std::int64_t{*truth};
  return plain.text();
}

Json as_json(const Buffer& buffer) {
  JsonObject object;
  object.add("name", buffer.name).add("type", name_of(buffer.type)).add("role", name_of(buffer.role));
  object.add("len", as_json(buffer.len));
  if (buffer.contents) object.add("contents", value_json(*buffer.contents));
  return object.take();
}

Json as_json(const Launch& launch) {
  JsonObject object;
  add_unless(object, "when", launch.when, 1);
  object.add_list("grid", launch.grid, kToJson).add_list("block", launch.block, kToJson);
  if (launch.blocks_per_sm) object.add("blocks_per_sm", as_json(*launch.blocks_per_sm));
  add_unless(object, "shared_bytes", launch.shared_bytes);
  add_unless(object, "cooperative", launch.cooperative);
  add_unless(object, "programmatic", launch.programmatic);
  if (launch.cluster) object.add_list("cluster", *launch.cluster, kToJson);
  object.add_list("args", launch.args, value_json).add_list("symbols", launch.symbols, symbol_json);
  object.add_list("fills", launch.fills, [](const Fill& fill) {
    return JsonObject().add("buffer", fill.buffer).add("byte", fill.byte).take();
  });
  return object.take();
}

Json as_json(const Formulas& formulas) {
  JsonObject object;
  object.add_unless_empty("free_constants", formulas.free_constants);
  object.add_list("constraints", formulas.constraints, kToJson).add_list("buffers", formulas.run.buffers, kToJson);
  return object.add_list("launches", formulas.run.launches, kToJson).take();
}

Formulas read_formulas(const JsonNode& node) {
  node.allow_only({"free_constants", "constraints", "buffers", "launches"});
  const RunReader reader(node);
  Formulas formulas;
  node.read("free_constants", formulas.free_constants);
  node.read_list("constraints", formulas.constraints, read_term);
  node.read_list("buffers", formulas.run.buffers, [&](const JsonNode& one) { return reader.buffer(one); });
  node.read_list("launches", formulas.run.launches, [&](const JsonNode& one) { return reader.launch(one); });
  return formulas;
}

}  // namespace ptxtune::formulas
