#include <tuple>

#include "formats/fields_json.hpp"
#include "formats/launch.hpp"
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

/// The launch is there for its grid, whose axes may be expressions.
template <typename AnyLaunch>
struct LaunchLeaves : FillLeaves {
  using FillLeaves::json;
  using FillLeaves::read;

  explicit LaunchLeaves(AnyLaunch& owner) : launch(owner) {}

  [[nodiscard]] Json json(const Dim3& axes) const { return &axes == &launch.grid ? grid_json(launch) : Json(axes); }
  static Json json(const Arg& arg) { return arg_json(arg); }
  static Json json(const Symbol& symbol) {
    return JsonObject()
        .add("name", symbol.name)
        .add("value", arg_json(symbol.value))
        .add_if(symbol.always, "always", true)
        .take();
  }

  void read(const JsonNode& node, Dim3& axes) const {
    if (&axes == &launch.grid) return read_grid(node, launch);
    axes = read_dim3(node);
  }
  static void read(const JsonNode& node, Arg& arg) { arg = read_arg(node); }
  static void read(const JsonNode& node, Symbol& symbol) {
    node.allow_only({"name", "value", "always"});
    symbol = {node.at("name").as<std::string>(), read_arg(node.at("value"))};
    node.read("always", symbol.always);
  }

  AnyLaunch& launch;
};

template <typename Member>
constexpr bool kIsShape = std::is_same_v<Member, Dim3> || std::is_same_v<Member, std::optional<Dim3>>;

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
      .add_unless_empty("ptx", launch.ptx)
      .add_unless_empty("cubin", launch.cubin)
      .add("entry", launch.entry);
  for (const bool shapes : {true, false}) {
    add_fields(object, launch, LaunchLeaves(launch),
               [&]<typename Member>(const Member& /*field*/) { return kIsShape<Member> == shapes; });
  }
  object.add_if(!launch.timed, "timed", false).add_if(launch.weight != 1, "weight", launch.weight);
}

Launch read_launch(const JsonNode& node, const std::string& default_ptx, JsonNode::Words owner_keys) {
  Launch launch;
  allow_fields(node, launch, owner_keys, "ptx", "cubin", "entry", "label", "timed", "weight");
  node.read("cubin", launch.cubin);
  if (launch.cubin.empty() && default_ptx.empty()) require_member(node, "ptx");
  if (launch.cubin.empty()) launch.ptx = default_ptx;
  node.read("ptx", launch.ptx);
  node.read("label", launch.label);
  node.read("entry", launch.entry);
  read_fields(node, launch, LaunchLeaves(launch));
  if (launch.blocks_per_sm == 0) require_member(node, "grid");
  require_member(node, "block");
  node.read("timed", launch.timed);
  node.read("weight", launch.weight);
  return launch;
}

}  // namespace ptxtune::wire

namespace ptxtune {

Json as_json(const Launch& launch) {
  JsonObject object;
  wire::add_launch(object, launch);
  return object.take();
}

Json as_json(const Fill& fill) { return JsonObject().add("buffer", fill.buffer).add("byte", fill.byte).take(); }

}  // namespace ptxtune
