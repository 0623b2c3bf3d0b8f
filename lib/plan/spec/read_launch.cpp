#include <algorithm>

#include "base/text.hpp"
#include "spec/sections.hpp"

namespace ptxtune::spec {
namespace {

Shape read_shape(const Node& node, const Scope& scope) {
  const std::vector<Node> axes = node.one_or_many();
  if (axes.empty() || axes.size() > 3) node.place.fail("'{}' takes one to three numbers: x, y and z", node.key);
  Shape shape{literal(1), literal(1), literal(1)};
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    shape[axis] = node.key == "grid" ? scope.device_formula(axes[axis]) : scope.formula(axes[axis]);
  }
  return shape;
}

Fill read_fill(const Node& node, const Scope& scope) {
  if (node.is<std::string>()) return {.buffer = scope.buffer(node.string(), node.place)};
  node.allow_keys({"buffer", "byte"});
  const Node& name = node.at("buffer");
  const Node* byte = node.find("byte");
  return {scope.buffer(name.string(), name.place),
          static_cast<std::uint8_t>(byte != nullptr ? scope.constant(*byte, 0, 255) : 0)};
}

template <typename Read>
auto read_each(const std::vector<Node>& nodes, const Scope& scope, const Read& read) {
  std::vector<decltype(read(nodes.front(), scope))> values;
  values.reserve(nodes.size());
  for (const Node& node : nodes) values.push_back(read(node, scope));
  return values;
}

SymbolSpec read_symbol(const Node& node, const Scope& scope) { return {node.key, read_value(node, scope)}; }

}  // namespace

std::vector<std::string> read_options(const Node& table) {
  std::vector<std::string> options;
  if (const Node* list = table.find("options")) {
    for (const Node& option : list->one_or_many()) options.push_back(option.string());
  }
  return options;
}

CommandSpec read_command(const Node& list, const Scope& scope) {
  if (!list.is<Node::Array>() || list.items().empty()) {
    list.place.fail(
        R"('command' takes the program and each argument as a string of its own, as in ["python3", "script.py"])");
  }
  CommandSpec command{.folder = scope.folder, .place = list.place};
  for (const Node& word : list.items()) command.arguments.push_back(word.string());
  return command;
}

std::optional<SourceSpec> read_source(const Node& table, const Scope& scope) {
  const Node* source = table.find("source");
  const Node* ptx = table.find("ptx");
  if (source != nullptr && ptx != nullptr) ptx->key_place.fail("give 'source' or 'ptx', not both");
  for (const char* key : {"options", "compile_commands", "macros"}) {
    const Node* member = table.find(key);
    if (member != nullptr && source == nullptr)
      member->key_place.fail("'{}' are the compiler's, and need a 'source' beside them", key);
  }
  const Node* cubin = table.find("cubin");
  if (cubin != nullptr && ptx == nullptr)
    cubin->key_place.fail("a 'cubin' needs the 'ptx' that it was made from beside it");
  const Node* file = source != nullptr ? source : ptx;
  if (file == nullptr) return std::nullopt;
  if (source != nullptr && source->string().ends_with(".ptx")) {
    source->key_place.fail("'source' is CUDA C++; write ptx = \"{}\"", source->string());
  }
  SourceSpec spec{
      .file = scope.path(*file), .is_ptx = ptx != nullptr, .options = read_options(table), .place = file->place};
  if (cubin != nullptr) spec.cubin = scope.path(*cubin);
  if (const Node* commands = table.find("compile_commands")) spec.compile_commands = scope.path(*commands);
  if (const Node* macros = table.find("macros")) {
    spec.macros.emplace();
    for (const Node& name : macros->one_or_many()) {
      if (!scope.is_dimension(name.string()))
        name.place.fail("'{}' is not a dimension{}", name.string(), advice(name.string(), scope.dimensions));
      spec.macros->push_back(name.string());
    }
  }
  return spec;
}

LaunchSpec read_launch(const Node& table, const Scope& scope, LaunchSpec launch) {
  table.allow_keys({"entry",
                    "grid",
                    "block",
                    "args",
                    "shared_bytes",
                    "cooperative",
                    "cluster",
                    "blocks_per_sm",
                    "symbols",
                    "fills",
                    "when",
                    "timed",
                    "label",
                    "source",
                    "ptx",
                    "options",
                    "compile_commands",
                    "macros",
                    "cubin",
                    "programmatic"});
  launch.place = table.place;
  if (auto source = read_source(table, scope)) launch.source = std::move(source);
  for (const Node& member : table.members()) {
    if (member.key == "entry") launch.entry = member.string();
    if (member.key == "label") launch.label = member.string();
    if (member.key == "grid") launch.grid = read_shape(member, scope);
    if (member.key == "block") launch.block = read_shape(member, scope);
    if (member.key == "cluster") launch.cluster = read_shape(member, scope);
    if (member.key == "blocks_per_sm") launch.blocks_per_sm = scope.formula(member);
    if (member.key == "shared_bytes") launch.shared_bytes = scope.formula(member);
    if (member.key == "cooperative") launch.cooperative = scope.formula(member);
    if (member.key == "programmatic") launch.programmatic = scope.formula(member);
    if (member.key == "when") launch.when = scope.formula(member);
    if (member.key == "timed") launch.timed = member.boolean();
    if (member.key == "args") launch.args = read_each(member.items(), scope, read_value);
    if (member.key == "symbols") launch.symbols = read_each(member.members(), scope, read_symbol);
    if (member.key == "fills") launch.fills = read_each(member.one_or_many(), scope, read_fill);
  }
  // A long list of template arguments may be written over several lines.
  std::ranges::replace(launch.entry, '\n', ' ');
  launch.entry = std::string(trimmed(launch.entry));
  if (launch.entry.empty()) table.place.fail("'entry' takes a kernel's name");
  return launch;
}

}  // namespace ptxtune::spec
