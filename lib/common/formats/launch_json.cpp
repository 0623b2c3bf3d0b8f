#include <tuple>

#include "formats/wire.hpp"

namespace ptxtune::wire {
namespace {

Json arg_json(const Arg& arg) {
  JsonObject object;
  return std::visit(Overloaded{
                        [&](const BufferArg& buffer) {
                          return object.add("kind", "buffer")
                              .add("name", buffer.buffer)
                              .add_if(buffer.offset != 0, "offset", buffer.offset)
                              .take();
                        },
                        [&](const ScalarArg& scalar) {
                          return object.add("kind", name_of(scalar.type))
                              .add("value", element_json(scalar.type, scalar.value))
                              .take();
                        },
                        [&](const SizeArg& size) {
                          return object.add("kind", "size")
                              .add("type", name_of(size.type))
                              .add("value", quantity_json(size.value))
                              .take();
                        },
                        [](const Record& record) {
                          const bool is_descriptor = record.patches.size() == 1 && record.patches[0].has_descriptor() &&
                                                     record == Record::of(record.patches[0]);
                          return is_descriptor ? descriptor_json(record.patches[0]) : record_json("struct", record);
                        },
                    },
                    arg);
}

Arg read_arg(const JsonNode& node) {
  if (node.json().is_string()) return BufferArg{node.as<std::string>()};
  static constexpr auto kKinds =
      std::apply([](auto... types) { return word_list(types..., "buffer", "size", "struct", "tensor_map", "texture"); },
                 words_of(ElementType{}));
  const std::size_t position = node.at("kind").one_of(kKinds);
  const std::string_view kind = kKinds[position];
  if (kind == "struct") return read_record(node);
  if (kind == "tensor_map" || kind == "texture") return Record::of(read_descriptor(node));
  if (kind == "buffer") {
    node.allow_only({"kind", "name", "offset"});
    BufferArg buffer{node.at("name").as<std::string>()};
    node.read("offset", buffer.offset);
    return buffer;
  }
  if (kind == "size") {
    node.allow_only({"kind", "type", "value"});
    SizeArg size{.value = read_quantity(node.at("value"))};
    node.read("type", size.type, read_word<ElementType>);
    return size;
  }
  node.allow_only({"kind", "value"});
  const auto type = static_cast<ElementType>(position);
  return ScalarArg{type, read_element(node.at("value"), type)};
}

Json symbol_json(const Symbol& symbol) {
  return JsonObject().add("name", symbol.name).add("value", arg_json(symbol.value)).take();
}

Symbol read_symbol(const JsonNode& node) {
  node.allow_only({"name", "value"});
  return {node.at("name").as<std::string>(), read_arg(node.at("value"))};
}

Json fill_json(const Fill& fill) { return JsonObject().add("buffer", fill.buffer).add("byte", fill.byte).take(); }

Fill read_fill(const JsonNode& node) {
  node.allow_only({"buffer", "byte"});
  Fill fill{node.at("buffer").as<std::string>()};
  node.read("byte", fill.byte);
  return fill;
}

Json grid_json(const Launch& launch) {
  Json grid = launch.grid;
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    if (!launch.grid_formulas.at(axis).empty()) grid[axis] = launch.grid_formulas.at(axis);
  }
  return grid;
}

void read_grid(const JsonNode& node, Launch& launch) {
  const auto is_formula = [](const Json& axis) { return axis.is_string(); };
  if (node.json().is_object() || std::ranges::none_of(node.json(), is_formula)) {
    launch.grid = read_dim3(node);
    return;
  }
  const Json axes = node.json().is_array() ? node.json() : Json::array({node.json()});
  if (axes.size() > launch.grid.size()) node.expected("one to three integers or expressions");
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const JsonNode own(node, axes[axis], axis);
    if (is_formula(axes[axis])) launch.grid_formulas.at(axis) = own.as<std::string>();
    if (!is_formula(axes[axis])) launch.grid.at(axis) = own.as<std::uint32_t>();
  }
}

}  // namespace

Dim3 read_dim3(const JsonNode& node) {
  if (node.json().is_number()) return {node.as<std::uint32_t>(), 1, 1};
  Dim3 extent{1, 1, 1};
  if (!node.json().is_array() || node.json().empty() || node.json().size() > extent.size()) {
    node.expected("one to three integers");
  }
  const Json::array_t& axes = node.elements();
  for (std::size_t axis = 0; axis < axes.size(); ++axis)
    extent[axis] = JsonNode(node, axes[axis], axis).as<std::uint32_t>();
  return extent;
}

void add_launch(JsonObject& object, const Launch& launch) {
  object.add_unless_empty("label", launch.label)
      .add("ptx", launch.ptx)
      .add_unless_empty("cubin", launch.cubin)
      .add("entry", launch.entry);
  object.add("grid", grid_json(launch)).add("block", launch.block).add_if_set("cluster", launch.cluster);
  object.add_if(launch.blocks_per_sm != 0, "blocks_per_sm", launch.blocks_per_sm);
  object.add_if(launch.shared_bytes != 0, "shared_bytes", launch.shared_bytes);
  object.add_if(launch.cooperative, "cooperative", true).add_if(launch.programmatic, "programmatic", true);
  object.add("args", json_list(launch.args, arg_json));
  object.add_list("symbols", launch.symbols, symbol_json).add_list("fills", launch.fills, fill_json);
  object.add_if(!launch.timed, "timed", false);
}

Launch read_launch(const JsonNode& node, const std::string& default_ptx, JsonNode::Words owner_keys) {
  node.allow_only({"ptx", "entry", "grid", "block", "args", "label", "cluster", "blocks_per_sm", "shared_bytes",
                   "cooperative", "symbols", "fills", "timed", "cubin", "programmatic"},
                  owner_keys);
  Launch launch;
  launch.ptx = default_ptx.empty() || node.find("ptx") ? node.at("ptx").as<std::string>() : default_ptx;
  node.read("cubin", launch.cubin);
  node.read("label", launch.label);
  node.read("entry", launch.entry);
  node.read("blocks_per_sm", launch.blocks_per_sm);
  if (launch.blocks_per_sm == 0 || node.find("grid")) read_grid(node.at("grid"), launch);
  launch.block = read_dim3(node.at("block"));
  node.read("cluster", launch.cluster, read_dim3);
  node.read("shared_bytes", launch.shared_bytes);
  node.read("cooperative", launch.cooperative);
  node.read("programmatic", launch.programmatic);
  node.read_list("args", launch.args, read_arg);
  node.read_list("symbols", launch.symbols, read_symbol);
  node.read_list("fills", launch.fills, read_fill);
  node.read("timed", launch.timed);
  return launch;
}

}  // namespace ptxtune::wire
