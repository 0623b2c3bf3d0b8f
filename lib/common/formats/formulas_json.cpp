#include "formats/formulas_json.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "expr/plain_text.hpp"
#include "formats/fields_json.hpp"
#include "formats/serialize.hpp"

namespace ptxtune::formulas {
namespace {

/// The type is another of the same size where no literal spells the value.
std::pair<ElementType, Term> as_literal(ElementType type, Bits bits) {
  using enum ElementType;
  if (is_float(type) && std::isfinite(to_double(type, bits)))
    return {type, Term(expr::Expression(to_string(to_double(type, bits)), expr::Dialect::kPython))};
  if (is_float(type) || (type == kU64 && bits > INT64_MAX)) {
    const std::size_t bytes = size_of(type);
    type = bytes == 1 ? kU8 : bytes == 2 ? kU16 : bytes == 4 ? kU32 : kI64;
  }
  return {type, Term(to_int64(type, bits))};
}

struct RunWriter : wire::FillLeaves {
  using FillLeaves::json;

  static Json json(const Term& term) { return as_json(term); }

  static Json json(const Field& field) {
    JsonObject object;
    object.add_if(field.at != 0, "at", field.at);
    std::visit([&](const auto& content) { add(object, content); }, field.content);
    return object.take();
  }

  static Json json(const Value& value) {
    if (value.fields.size() == 1 && value.fields[0].bytes() == value.bytes) return json(value.fields[0]);
    JsonObject object;
    object.add("kind", "struct").add("bytes", value.bytes);
    return object.add_list("fields", value.fields, [](const Field& field) { return json(field); }).take();
  }

  static Json json(const Symbol& symbol) {
    JsonObject object;
    object.add("name", symbol.name);
    if (const auto* source = symbol.value.bare<Address>()) return add_address(object, *source).take();
    return object.add("value", json(symbol.value)).take();
  }

 private:
  static JsonObject& add_address(JsonObject& object, const Address& address) {
    const Json offset = as_json(address.offset_in_bytes());
    return object.add("buffer", address.buffer).add_if(offset != Json(0), "offset", offset);
  }

  static void add(JsonObject& object, const Scalar& scalar) {
    const auto* bits = std::get_if<Bits>(&scalar.value);
    const auto [type, term] =
        bits != nullptr ? as_literal(scalar.type, *bits) : std::pair(scalar.type, std::get<Term>(scalar.value));
    object.add("kind", name_of(type)).add("value", as_json(term));
  }

  static void add(JsonObject& object, const Address& address) { add_address(object.add("kind", "buffer"), address); }

  template <typename Described>
  static void add(JsonObject& object, const Described& descriptor) {
    object.add("kind", std::is_same_v<Described, TensorMap> ? "tensor_map" : "texture");
    add_address(object, descriptor.start).add("type", name_of(descriptor.type));
    wire::add_fields(object, descriptor, RunWriter());
  }
};

Term read_term(const JsonNode& node) {
  const Place place(node.where());
  if (!node.json().is_string()) return Term(node.as<std::int64_t>(), place);
  return place.blame(
      [&] { return Term(expr::simplified(expr::Expression(node.as<std::string>(), expr::Dialect::kPython)), place); });
}

NamedTerm read_named_term(const JsonNode& node) {
  node.allow_only({"name", "value"});
  return {node.at("name").as<std::string>(), read_term(node.at("value"))};
}

void require_terms(const JsonNode& owner, std::string_view key, std::size_t fewest, std::size_t most) {
  const JsonNode list = owner.at(key);
  if (list.elements().size() < fewest || list.elements().size() > most)
    list.expected(fmt::format("{} to {} formulas", fewest, most));
}

/// Reads what may name a buffer.
class RunReader {
 public:
  explicit RunReader(const JsonNode& owner) {
    owner.read_list("buffers", buffers_, [](const JsonNode& node) { return node.at("name").as<std::string>(); });
  }

  [[nodiscard]] Buffer buffer(const JsonNode& node) const {
    node.allow_only({"name", "type", "role", "len", "contents", "init"});
    Buffer buffer{.name = node.at("name").as<std::string>(),
                  .type = wire::read_word<ElementType>(node.at("type")),
                  .role = wire::read_word<Role>(node.at("role")),
                  .len = read_term(node.at("len")),
                  .place = Place(node.where())};
    if (const auto contents = node.find("contents")) read(*contents, buffer.contents.emplace());
    node.read_list("init", buffer.init_terms, read_term);
    return buffer;
  }

  [[nodiscard]] Launch launch(const JsonNode& node) const {
    Launch launch;
    wire::allow_fields(node, launch, {"when", "timed"});
    for (const char* key : {"grid", "block"}) wire::require_member(node, key);
    node.read("when", launch.when, read_term);
    node.read("timed", launch.timed);
    wire::read_fields(node, launch, *this);
    return launch;
  }

  static void read(const JsonNode& node, Term& term) { term = read_term(node); }

  static void read(const JsonNode& node, Axes& axes) {
    const Json::array_t& elements = node.elements();
    if (elements.size() != axes.size()) node.expected("3 formulas");
    for (std::size_t axis = 0; axis < axes.size(); ++axis) axes[axis] = read_term({node, elements[axis], axis});
  }

  void read(const JsonNode& node, Value& value) const {
    if (node.at("kind").as<std::string>() != "struct") {
      value = Value::of(content(node), Place(node.where()));
      return;
    }
    value = {.bytes = node.at("bytes").as<std::uint32_t>(), .declared = {true}, .place = Place(node.where())};
    node.read_list("fields", value.fields, [&](const JsonNode& member) {
      Field field{.content = content(member)};
      member.read("at", field.at);
      if (field.at > value.bytes || field.bytes() > value.bytes - field.at)
        node.fail("a field lies outside its struct");
      return field;
    });
  }

  void read(const JsonNode& node, Symbol& symbol) const {
    symbol.name = node.at("name").as<std::string>();
    if (const auto value = node.find("value")) {
      read(*value, symbol.value);
      if (symbol.value.bare<Address>() != nullptr) symbol.value.declared.is_struct = true;  // The address itself.
    } else {
      symbol.value = Value::of(address(node));
    }
  }

  void read(const JsonNode& node, Fill& fill) const {
    wire::FillLeaves::read(node, fill);
    fill.buffer = address(node).buffer;
  }

 private:
  [[nodiscard]] Address address(const JsonNode& node) const {
    Address address{.buffer = node.at("buffer").as<std::string>(), .place = Place(node.where())};
    if (std::ranges::count(buffers_, address.buffer) != 1) node.at("buffer").expected("the name of one buffer");
    node.read("offset", address.offset, read_term);
    return address;
  }

  template <typename Described>
  [[nodiscard]] Described descriptor(const JsonNode& node) const {
    Described described{{}, address(node), wire::read_word<ElementType>(node.at("type"))};
    require_terms(node, "shape", 1, Described::kMostAxes);
    wire::read_fields(node, described, *this);
    return described;
  }

  [[nodiscard]] Content content(const JsonNode& node) const {
    const auto kind = node.at("kind").as<std::string>();
    if (kind == "buffer") return address(node);
    if (kind == "texture") return descriptor<Texture>(node);
    if (kind != "tensor_map") return Scalar{wire::read_word<ElementType>(node.at("kind")), read_term(node.at("value"))};
    auto map = descriptor<TensorMap>(node);
    const std::size_t rank = map.shape.size();
    require_terms(node, "box", rank, rank);
    if (node.find("strides")) require_terms(node, "strides", rank - 1, rank - 1);
    return map;
  }

  std::vector<std::string> buffers_;
};

}  // namespace

Json as_json(const Term& term) {
  const expr::Expression plain = expr::simplified(term);
  const DimValue constant = expr::constant_value(plain).value_or(std::string());
  if (const auto* number = std::get_if<std::int64_t>(&constant)) return *number;
  if (const auto* truth = std::get_if<bool>(&constant)) return std::int64_t{*truth};
  return plain.text();
}

Json as_json(const NamedTerm& term) {
  return JsonObject().add("name", term.name).add("value", as_json(term.value)).take();
}

Json as_json(const Buffer& buffer) {
  JsonObject object;
  object.add("name", buffer.name).add("type", name_of(buffer.type)).add("role", name_of(buffer.role));
  object.add("len", as_json(buffer.len));
  if (buffer.contents) object.add("contents", RunWriter::json(*buffer.contents));
  object.add_list("init", buffer.init_terms, [](const Term& term) { return as_json(term); });
  return object.take();
}

Json as_json(const Launch& launch) {
  JsonObject object;
  const Json when = as_json(launch.when);
  wire::add_fields(object.add_if(when != Json(1), "when", when), launch, RunWriter());
  return object.add_if(!launch.timed, "timed", false).take();
}

Json as_json(const Formulas& formulas) {
  const auto to_json = [](const auto& part) { return as_json(part); };
  JsonObject object;
  object.add_unless_empty("free_constants", formulas.free_constants).add_list("derived", formulas.derived, to_json);
  object.add_list("constraints", formulas.constraints, to_json).add_list("buffers", formulas.run.buffers, to_json);
  object.add_list("launches", formulas.run.launches, to_json).add_list("reference", formulas.reference, to_json);
  return object.add_list("counts", formulas.counts, to_json).take();
}

std::optional<Formulas> formulas_of(const Plan& plan, std::string_view origin) {
  if (plan.formulas.is_null()) return std::nullopt;
  const JsonNode root(plan.formulas, origin);
  const JsonNode node(root, plan.formulas, "formulas");
  node.allow_only({"free_constants", "derived", "constraints", "buffers", "launches", "reference", "counts"});
  const RunReader reader(node);
  Formulas formulas;
  node.read("free_constants", formulas.free_constants);
  node.read_list("constraints", formulas.constraints, read_term);
  node.read_list("buffers", formulas.run.buffers, [&](const JsonNode& one) { return reader.buffer(one); });
  node.read_list("launches", formulas.run.launches, [&](const JsonNode& one) { return reader.launch(one); });
  node.read_list("reference", formulas.reference, [&](const JsonNode& one) { return reader.launch(one); });
  node.read_list("derived", formulas.derived, read_named_term);
  node.read_list("counts", formulas.counts, read_named_term);
  return formulas;
}

}  // namespace ptxtune::formulas
