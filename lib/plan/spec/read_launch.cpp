#include <algorithm>

#include "base/text.hpp"
#include "spec/sections.hpp"

namespace ptxtune::spec {
namespace {

Fill read_fill(const Node& node, const Scope& scope) {
  if (node.is<std::string>()) return {.buffer = scope.buffer(node.string(), node.place).name};
  node.allow_keys({"buffer", "byte"});
  const Node& name = node.at("buffer");
  const Node* byte = node.find("byte");
  return {scope.buffer(name.string(), name.place).name,
          static_cast<std::uint8_t>(byte != nullptr ? scope.constant(*byte, 0, 255) : 0)};
}

/// Replaces a field of a launch.
struct LaunchReader {
  const Scope& scope;

  void operator()(const Node& node, Term& term) const { term = scope.formula(node); }
  void operator()(const Node& node, formulas::Axes& shape) const {
    const std::vector<Node> axes = node.one_or_many();
    if (axes.empty() || axes.size() > 3) node.place.fail("'{}' takes one to three numbers: x, y and z", node.key);
    shape.fill(Term(1));
    for (std::size_t axis = 0; axis < axes.size(); ++axis)
      shape[axis] = node.key == "grid" ? scope.device_formula(axes[axis]) : scope.formula(axes[axis]);
  }
  template <typename Held>
  void operator()(const Node& node, std::optional<Held>& field) const {
    (*this)(node, field.emplace());
  }
  void operator()(const Node& node, std::vector<formulas::Value>& values) const {
    values.clear();
    for (const Node& item : node.items()) values.push_back(read_value(item, scope));
  }
  void operator()(const Node& node, std::vector<formulas::Symbol>& symbols) const {
    symbols.clear();
    for (const Node& member : node.members()) symbols.push_back({member.key, read_value(member, scope)});
  }
  void operator()(const Node& node, std::vector<Fill>& fills) const {
    fills.clear();
    for (const Node& item : node.one_or_many()) fills.push_back(read_fill(item, scope));
  }
};

}  // namespace

std::vector<std::string> read_options(const Node& table) {
  std::vector<std::string> options;
  if (const Node* list = table.find("options")) {
    for (const Node& option : list->one_or_many()) options.push_back(option.string());
  }
  return options;
}

CommandSpec read_command(const Node& list, const Scope& scope) {
  if (list.is<std::string>() && list.string() == "caller") return {.folder = scope.folder, .place = list.place};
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
  if (cubin != nullptr && source != nullptr)
    cubin->key_place.fail("a 'cubin' stands alone, or beside the 'ptx' that it was made from; not beside a 'source'");
  const Node* file = source != nullptr ? source : ptx;
  if (file == nullptr && cubin != nullptr)
    return SourceSpec{.is_ptx = true, .cubin = scope.path(*cubin), .place = cubin->place};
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
  read_fields(table, launch,
              {"entry", "when", "timed", "label", "source", "ptx", "options", "compile_commands", "macros", "cubin"},
              LaunchReader{scope});
  launch.place = table.place;
  if (auto source = read_source(table, scope)) launch.source = std::move(source);
  for (const Node& member : table.members()) {
    if (member.key == "entry") launch.entry = member.string();
    if (member.key == "label") launch.label = member.string();
    if (member.key == "when") launch.when = scope.formula(member);
    if (member.key == "timed") launch.timed = member.boolean();
  }
  // A long list of template arguments may be written over several lines.
  std::ranges::replace(launch.entry, '\n', ' ');
  launch.entry = std::string(trimmed(launch.entry));
  if (launch.entry.empty()) table.place.fail("'entry' takes a kernel's name");
  return launch;
}

}  // namespace ptxtune::spec
