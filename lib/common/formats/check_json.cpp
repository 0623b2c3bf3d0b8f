#include <cmath>

#include "base/hash.hpp"
#include "formats/wire.hpp"

namespace ptxtune::wire {
namespace {

JsonObject& add_device_value(JsonObject& object, const DeviceValue& value) {
  return object.add("buffer", value.buffer).add("offset", value.offset).add("type", name_of(value.type));
}

DeviceValue read_device_value(const JsonNode& node) {
  DeviceValue value{node.at("buffer").as<std::string>()};
  node.read("offset", value.offset);
  node.read("type", value.type, read_word<ElementType>);
  return value;
}

void add_count(JsonObject& object, const std::optional<DeviceValue>& count) {
  JsonObject value;
  if (count) object.add("count", add_device_value(value, *count).take());
}

DeviceValue read_count(const JsonNode& node) {
  node.allow_only({"buffer", "offset", "type"});
  return read_device_value(node);
}

void add_digest(JsonObject& object, const char* key, const std::optional<std::uint64_t>& digest) {
  if (digest) object.add(key, "0x" + hex64(*digest));
}

std::string file_key(InputSet inputs) { return fmt::format("{}_file", word_for(inputs)); }

void add_check(JsonObject& object, const ValuesCheck& check) {
  object.add("kind", "values").add("buffer", check.buffer).add_unless_empty("file", check.file);
  object.add_unless_empty("key", check.key);
  for (const auto& [inputs, file] : check.other_files) object.add(file_key(inputs), file);
  const Tolerance& tolerance = check.tolerance;
  if (!tolerance.follows_data) object.add("rtol", tolerance.rtol).add("atol", tolerance.atol);
  if (tolerance.precision) object.add("precision", name_of(*tolerance.precision));
  object.add_if(tolerance.equal_nan, "equal_nan", true).add_if(tolerance.is_strict, "strict", true);
  object.add_if(tolerance.mismatches != 0, "mismatches", tolerance.mismatches);
  object.add_unless_empty("any_order", check.any_order);
}

void add_check(JsonObject& object, const DigestCheck& check) {
  add_digest(object.add("kind", "digest").add("buffer", check.buffer), "digest", check.digest);
}

void add_check(JsonObject& object, const RowsCheck& check) {
  object.add("kind", "rows").add("name", check.name).add("columns", check.columns).add_if_set("rows", check.rows);
  add_digest(object, "checksum", check.checksum);
  object.add_if(check.sorted, "sorted", true);
}

ValuesCheck read_values_check(const JsonNode& node) {
  node.allow_only({"kind", "buffer", "file", "key", "second_file", "signed_file", "bytes_file", "sloped_file",
                   "spiky_file", "filled_file", "stirred_file", "rtol", "atol", "equal_nan", "mismatches", "any_order",
                   "count", "precision", "strict"});
  ValuesCheck check{.buffer = node.at("buffer").as<std::string>(), .tolerance = {std::nan(""), std::nan("")}};
  node.read("file", check.file);
  node.read("key", check.key);
  for (std::size_t set = 1; set < kInputSets; ++set) {
    const auto inputs = static_cast<InputSet>(set);
    if (const auto file = node.find(file_key(inputs))) check.other_files[inputs] = file->as<std::string>();
  }
  node.read("rtol", check.tolerance.rtol);
  node.read("atol", check.tolerance.atol);
  if (const auto precision = node.find("precision")) {
    if (!is_float(check.tolerance.precision.emplace(read_word<ElementType>(*precision))))
      precision->expected("a float type");
  }
  node.read("equal_nan", check.tolerance.equal_nan);
  node.read("strict", check.tolerance.is_strict);
  node.read("mismatches", check.tolerance.mismatches);
  if (const auto order = node.find("any_order"); order && order->json().is_boolean()) {
    if (order->as<bool>()) check.any_order = {check.buffer};
  } else {
    node.read("any_order", check.any_order);
  }
  node.read("count", check.count, read_count);
  return check;
}

DigestCheck read_digest_check(const JsonNode& node) {
  node.allow_only({"kind", "buffer", "digest", "count"});
  DigestCheck check{.buffer = node.at("buffer").as<std::string>()};
  node.read("digest", check.digest);
  node.read("count", check.count, read_count);
  return check;
}

RowsCheck read_rows_check(const JsonNode& node) {
  node.allow_only({"kind", "name", "columns", "count", "rows", "checksum", "sorted"});
  RowsCheck check{.name = node.at("name").as<std::string>()};
  node.read("columns", check.columns);
  node.read("count", check.count, read_count);
  node.read("rows", check.rows);
  node.read("checksum", check.checksum);
  node.read("sorted", check.sorted);
  return check;
}

std::map<std::int64_t, std::string> read_value_names(const JsonNode& node) {
  std::map<std::int64_t, std::string> names;
  for (const auto& [number, name] : node.members()) {
    const Json key = number;
    names[JsonNode(node, key, number).as<std::int64_t>()] = JsonNode(node, name, number).as<std::string>();
  }
  return names;
}

Json coding_json(const Coding& coding) {
  JsonObject object;
  return object.add_if(coding.offset != 0, "offset", coding.offset).add_unless_empty("names", coding.names).take();
}

Coding read_coding(const JsonNode& node) {
  node.allow_only({"offset", "names"});
  Coding coding;
  node.read("offset", coding.offset);
  node.read("names", coding.names);
  return coding;
}

Json output_text_json(const OutputText& text) {
  JsonObject object;
  return object.add("file", text.file).add("delimiter", text.delimiter).add_unless_empty("header", text.header).take();
}

OutputText read_output_text(const JsonNode& node) {
  node.allow_only({"file", "delimiter", "header"});
  OutputText text{node.at("file").as<std::string>()};
  node.read("delimiter", text.delimiter);
  node.read("header", text.header);
  return text;
}

}  // namespace

Check read_check(const JsonNode& node) {
  static constexpr auto kKinds = word_list("values", "digest", "rows");
  const auto tag = node.find("kind");
  const std::string_view kind = tag ? kKinds[tag->one_of(kKinds)] : "values";
  if (kind == "digest") return read_digest_check(node);
  if (kind == "rows") return read_rows_check(node);
  return read_values_check(node);
}

Json trace_field_json(const TraceField& field) {
  JsonObject object;
  object.add("path", field.path);
  std::visit(Overloaded{
                 [&](const TraceConstant& constant) { object.add("constant", constant.value); },
                 [&](const DeviceValue& value) { add_device_value(object, value); },
                 [&](const Observation& seen) {
                   object.add("observe", word_for(seen.kind)).add_unless_empty("steps", seen.steps);
                 },
             },
             field.source);
  JsonObject names;
  for (const auto& [number, name] : field.names) names.add(std::to_string(number), name);
  return object.add_if(field.elements != 0, "elements", field.elements).add_unless_empty("names", names.take()).take();
}

TraceField read_trace_field(const JsonNode& node) {
  const JsonNode::Words common{"path", "names", "elements"};
  node.allow_only(common, {"constant", "observe", "steps", "buffer", "offset", "type"});
  TraceField field{.path = node.at("path").as<std::string>()};
  if (node.json().contains("constant")) {  // Which may be null.
    node.allow_only(common, {"constant"});
    field.source = TraceConstant{node.json()["constant"]};
  } else if (const auto kind = node.find("observe")) {
    node.allow_only(common, {"observe", "steps"});
    Observation observation{read_word<Observation::Kind>(*kind)};
    node.read("steps", observation.steps);
    field.source = observation;
  } else {
    field.source = read_device_value(node);
  }
  node.read("names", field.names, read_value_names);
  node.read("elements", field.elements);
  return field;
}

Json condition_json(const Condition& condition) {
  JsonObject object;
  object.add("name", condition.name).add("require", condition.require).add_unless_empty("message", condition.message);
  return object.add_if(condition.over_limit, "over_limit", true).take();
}

Condition read_condition(const JsonNode& node) {
  node.allow_only({"name", "require", "message", "over_limit"});
  const auto require = node.at("require").as<std::string>();
  Condition condition{.name = require, .require = require};
  node.read("name", condition.name);
  node.read("message", condition.message);
  node.read("over_limit", condition.over_limit);
  return condition;
}

Json output_json(const Output& output) {
  JsonObject object;
  add_count(object.add("name", output.name).add("columns", output.columns), output.count);
  object.add_if(output.stacked, "stacked", true).add_list("codings", output.codings, coding_json);
  if (output.type) object.add("type", name_of(*output.type));
  return object.add_list("texts", output.texts, output_text_json).take();
}

Output read_output(const JsonNode& node) {
  node.allow_only({"name", "columns", "count", "stacked", "codings", "type", "texts"});
  const auto name = node.at("name").as<std::string>();
  Output output{.name = name, .columns = {name}};
  node.read("columns", output.columns);
  node.read("count", output.count, read_count);
  node.read("stacked", output.stacked);
  node.read_list("codings", output.codings, read_coding);
  node.read("type", output.type, read_word<ElementType>);
  node.read_list("texts", output.texts, read_output_text);
  return output;
}

}  // namespace ptxtune::wire

namespace ptxtune {

Json as_json(const Check& check) {
  JsonObject object;
  std::visit(
      [&](const auto& held) {
        wire::add_check(object, held);
        wire::add_count(object, held.count);
      },
      check);
  return object.take();
}

}  // namespace ptxtune
