#include <algorithm>
#include <cmath>

#include "spec/sections.hpp"

namespace ptxtune::spec {
namespace {

double read_tolerance(const Node& node) {
  const double tolerance = node.number();
  if (!(tolerance >= 0) || !std::isfinite(tolerance)) {
    node.place.fail("a tolerance must be a finite number of 0 or more, not {}", tolerance);
  }
  return tolerance;
}

double read_share(const Node& node) {
  const double share = node.number();
  if (!(share >= 0 && share < 1))
    node.place.fail("'mismatches' takes a share from 0 to below 1, such as 0.001, not {}", share);
  return share;
}

/// The entry of `check` for the buffer that is named at `place`.
BufferCheckSpec& check_for(const std::string& name, const Place& place, CheckSpec& check, const Scope& scope) {
  const Role role = scope.buffer(name, place).role;
  if (role != Role::kOut && role != Role::kInout) {
    place.fail("only outputs are checked; give '{}' the role \"out\" or \"inout\"", name);
  }
  const auto found = std::ranges::find(check.buffers, name, &BufferCheckSpec::buffer);
  if (found != check.buffers.end()) return *found;
  return check.buffers.emplace_back(BufferCheckSpec{.buffer = name, .place = place});
}

void read_count(const Node& node, BufferCheckSpec& check, const KernelSpec& kernel, const Scope& scope) {
  const auto counter = node.is<std::string>() ? std::ranges::find(kernel.buffers, node.string(), &BufferSpec::name)
                                              : kernel.buffers.end();
  if (counter == kernel.buffers.end()) {
    static_cast<void>(scope.constant(node, 0));  // For what it refuses.
    check.count = scope.formula(node);
  } else if (is_float(counter->type)) {
    node.place.fail("'{}' holds a count, so it needs an integer type", counter->name);
  } else {
    check.count = formulas::Address{.buffer = counter->name};
  }
}

/// Each item is a buffer, or a list of buffers that are reordered together.
void read_any_order(const Node& list, CheckSpec& check, const Scope& scope) {
  for (const Node& row : list.one_or_many()) {
    const std::vector<Node> columns = row.one_or_many();
    if (columns.size() > RowsCheck::kMaxColumns)
      row.place.fail("at most {} buffers can be reordered together", RowsCheck::kMaxColumns);
    std::vector<std::string> names;
    for (const Node& column : columns) {
      if (!column.is<std::string>()) column.expected(R"(a list of buffers, such as ["y"] or [["keys", "values"]])");
      names.push_back(column.string());
    }
    for (const Node& column : columns) {
      BufferCheckSpec& own = check_for(column.string(), column.place, check, scope);
      if (!own.any_order.empty()) column.place.fail("'any_order' lists '{}' twice", own.buffer);
      own.any_order = names;
    }
  }
}

bool is_launch_table(const Node& node, const Scope& scope) {
  const auto has = [&](const char* key) { return node.find(key) != nullptr && !scope.is_dimension(key); };
  return has("entry") || has("source") || has("ptx");
}

ReferenceSpec read_reference(const Node& node, const Scope& scope, const KernelSpec& kernel) {
  ReferenceSpec reference{.place = node.place};
  if (node.is<Node::Table>() && !is_launch_table(node, scope)) {
    reference.dims = read_config(node, scope);
    return reference;
  }
  if (kernel.command) node.place.fail("where [kernel] has a 'command', the reference is a configuration or a program");
  const LaunchSpec& first = kernel.launches.front();
  const LaunchSpec inherited{{{.entry = first.entry,
                               .grid = first.grid,
                               .block = first.block,
                               .blocks_per_sm = first.blocks_per_sm,
                               .shared_bytes = first.shared_bytes,
                               .args = first.args,
                               .fills = first.fills}},
                             std::nullopt,
                             node.place};
  for (const Node& step : node.one_or_many()) {
    LaunchSpec launch = inherited;
    if (step.is<std::string>()) {
      launch.entry = step.string();
    } else {
      if (!step.is<Node::Table>()) step.expected("a configuration, a kernel's name or a launch");
      if (step.find("grid") != nullptr) launch.blocks_per_sm.reset();
      if (!reference.launches.empty()) launch.fills.clear();
      launch = read_launch(step, scope, std::move(launch));
    }
    // Symbols belong to a module, so only a reference in the kernel's own file can inherit them.
    if (!launch.source && !first.source && launch.symbols.empty()) launch.symbols = first.symbols;
    reference.launches.push_back(std::move(launch));
  }
  if (reference.launches.empty()) node.place.fail("'reference' needs at least one launch");
  return reference;
}

}  // namespace

CheckSpec read_check(const Node& table, const Scope& scope, const KernelSpec& kernel) {
  table.allow_keys(
      {"expected", "reference", "rtol", "atol", "mismatches", "any_order", "equal_nan", "count", "precision"});
  CheckSpec check;
  for (const Node& member : table.members()) {
    if (member.key == "reference" && member.is<Node::Table>() && member.find("command") != nullptr &&
        !scope.is_dimension("command")) {
      member.allow_keys({"command"});
      check.command = read_command(member.at("command"), scope);
    } else if (member.key == "any_order") {
      read_any_order(member, check, scope);
    } else if (member.key == "reference") {
      check.reference = read_reference(member, scope, kernel);
    } else if (member.key == "precision") {
      if (!is_float(check.precision.emplace(read_type(member, scope))))
        member.place.fail("'precision' takes a float type, such as \"bf16\"");
    } else if (member.key == "equal_nan") {
      check.equal_nan = member.boolean();
    } else if (member.is<Node::Table>()) {
      for (const Node& entry : member.members()) {
        BufferCheckSpec& own = check_for(entry.key, entry.key_place, check, scope);
        if (member.key == "expected") own.expected = read_data_file(entry, scope);
        if (member.key == "mismatches") own.mismatches = read_share(entry);
        if (member.key == "rtol") own.rtol = read_tolerance(entry);
        if (member.key == "atol") own.atol = read_tolerance(entry);
        if (member.key == "count") read_count(entry, own, kernel, scope);
      }
    } else if (member.key == "rtol" || member.key == "atol") {
      (member.key == "rtol" ? check.rtol : check.atol) = read_tolerance(member);
    } else if (member.key == "mismatches") {
      check.mismatches = read_share(member);
    } else {
      member.expected("a table by buffer, as in { out = ... }");
    }
  }
  return check;
}

}  // namespace ptxtune::spec
