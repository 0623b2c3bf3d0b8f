#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "spec/sections.hpp"

namespace ptxtune::spec {
namespace {

bool is_identifier(std::string_view name) {
  const auto is_part = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 && std::ranges::all_of(name, is_part);
}

DimValue read_dim_value(const Node& node) {
  if (node.is<std::int64_t>()) return node.integer();
  if (node.is<bool>()) return node.boolean();
  if (node.is<double>()) node.place.fail("a dimension takes no floats; write the value as a string, such as \"0.5f\"");
  if (!node.is<std::string>()) node.expected("integers, booleans or strings");
  const std::string& text = node.string();
  if (text.find_first_of("\n\r") != text.npos || text.ends_with('\\')) {
    node.place.fail("a dimension's value becomes a macro, so it must be one line and not end in a backslash");
  }
  return text;
}

void check_name(const Node& node, const Scope& scope) {
  if (!is_identifier(node.key)) {
    node.key_place.fail("'{}' cannot be a macro's name; use letters, digits and underscores", node.key);
  }
  if (scope.constants.contains(node.key) || scope.strings.contains(node.key) || scope.floats.contains(node.key)) {
    node.key_place.fail("'{}' is a constant of [problem] too; rename one of them", node.key);
  }
}

Dimension read_dimension(const Node& node, const Scope& scope) {
  check_name(node, scope);
  if (node.is<Node::Table>()) return {node.key, read_progression(node, scope)};

  Dimension dimension{.name = node.key};
  std::set<std::string> seen;
  for (const Node& item : node.one_or_many()) {
    const std::string text = to_string(dimension.values.emplace_back(read_dim_value(item)));
    if (!seen.insert(text).second) item.place.fail("'{}' lists the value {} twice", node.key, text);
  }
  if (seen.empty()) node.place.fail("'{}' needs at least one value", node.key);
  return dimension;
}

void read_dimensions(const Node& table, Scope& scope, space::Definition& definition) {
  if (table.members().size() > space::kMaxDimensions) {
    table.place.fail("there are more dimensions than the limit of {}", space::kMaxDimensions);
  }
  std::size_t values = 0;
  for (const Node& member : table.members()) {
    if (member.key == "constraints" || (member.key == "start" && member.is<Node::Table>() && !member.find("from"))) {
      member.key_place.fail("'{}' belongs under [space], above the [space.dims] line", member.key);
    }
    values += definition.dimensions.emplace_back(read_dimension(member, scope)).values.size();
    if (values > space::kMaxValues)
      member.place.fail("the dimensions have more values than the limit of {}", space::kMaxValues);
    scope.dimensions.push_back(member.key);
  }
}

/// The first configuration names the dimensions. Their values are all that occur, in ascending order.
void read_listed(const Node& list, Scope& scope, space::Definition& definition) {
  if (list.items().empty()) list.place.fail("'configs' needs at least one configuration");
  for (const Node& member : list.items().front().members()) {
    check_name(member, scope);
    scope.dimensions.push_back(member.key);
  }
  std::map<std::string, std::set<DimValue>> values;
  for (const Node& item : list.items()) {
    const Config& config = definition.listed.emplace_back(read_config(item, scope));
    for (const std::string& name : scope.dimensions) {
      if (!config.contains(name)) item.place.fail("this configuration lacks '{}', which the first one has", name);
      values[name].insert(config.at(name));
    }
  }
  for (const std::string& name : scope.dimensions)
    definition.dimensions.push_back({name, {values[name].begin(), values[name].end()}});
}

}  // namespace

std::vector<DimValue> read_progression(const Node& table, const Scope& scope) {
  table.allow_keys({"from", "to", "step", "times"});
  const Node* step_node = table.find("step");
  const Node* times_node = table.find("times");
  if (step_node != nullptr && times_node != nullptr) times_node->key_place.fail("give 'step' or 'times', not both");
  const bool geometric = times_node != nullptr;
  const std::int64_t step = geometric ? scope.constant(*times_node, 2) : step_node ? scope.constant(*step_node, 1) : 1;
  std::int64_t value = scope.constant(table.at("from"), geometric ? 1 : INT64_MIN);
  const std::int64_t last = scope.constant(table.at("to"), value);

  std::vector<DimValue> values;
  for (bool overflow = false; !overflow && value <= last;) {
    if (values.size() == space::kMaxValues) {
      table.place.fail("'{}' has more values than the limit of {}", table.key, space::kMaxValues);
    }
    values.emplace_back(value);
    overflow = geometric ? __builtin_mul_overflow(value, step, &value) : __builtin_add_overflow(value, step, &value);
  }
  return values;
}

Config read_config(const Node& table, const Scope& scope) {
  table.allow_keys(scope.dimensions);
  Config config;
  for (const Node& member : table.members()) config.emplace(member.key, read_dim_value(member));
  return config;
}

void read_space(const Node& table, Scope& scope, Spec& spec) {
  table.allow_keys({"constraints", "dims", "start", "configs"});
  if (const Node* listed = table.find("configs")) {
    if (table.find("dims") != nullptr) listed->key_place.fail("give 'configs' or [space.dims], not both");
    read_listed(*listed, scope, spec.space);
  }
  if (const Node* dims = table.find("dims")) read_dimensions(*dims, scope, spec.space);
  if (const Node* constraints = table.find("constraints")) {
    for (const Node& item : constraints->one_or_many()) {
      if (!item.is<std::string>()) item.expected("expressions in quotes");
      spec.space.constraints.push_back({scope.formula(item).expression(), item.place.name()});
    }
  }
  if (const Node* start = table.find("start")) {
    spec.start = read_config(*start, scope);
    spec.start_place = start->place;
  }
}

}  // namespace ptxtune::spec
