#include "space/rules.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "expr/operators.hpp"

namespace ptxtune::space {
namespace {

std::uint32_t add_cell(Rules& rules, const expr::Node& node, const expr::Value& value = {}) {
  rules.nodes.push_back(node);
  rules.initial.push_back(value);
  return static_cast<std::uint32_t>(rules.nodes.size() - 1);
}

std::uint32_t cell_of_name(Rules& rules, const std::string& name) {
  const std::vector<Dimension>& dimensions = rules.definition->dimensions;
  for (std::uint32_t d = 0; d < dimensions.size(); ++d)
    if (dimensions[d].name == name) return d;
  return add_cell(rules, {}, expr::Value::of_integer(rules.definition->constants.at(name)));
}

void add_rule(Rules& rules, const Constraint& constraint) {
  const expr::Tree& tree = constraint.expression.tree();
  Rules::Rule rule{.constraint = &constraint, .begin = static_cast<std::uint32_t>(rules.nodes.size())};
  std::vector<std::uint32_t> name_cells;
  for (const std::string& name : tree.names) {
    const std::uint32_t cell = name_cells.emplace_back(cell_of_name(rules, name));
    if (cell < rules.domains.size() && rules.domains[cell].size() > 1) rule.dimensions.push_back(cell);
  }
  std::vector<std::uint32_t> cells;
  for (expr::Node node : tree.nodes) {
    if (node.op == expr::Op::kName) {
      cells.push_back(name_cells[node.index]);
    } else if (node.op == expr::Op::kConstant) {
      cells.push_back(add_cell(rules, node, expr::Value::of(tree.constants[node.index])));
    } else {
      // Repeating the first operand in the unused places spares later passes from counting operands.
      for (std::size_t i = 0; i < node.operands.size(); ++i)
        node.operands[i] = i < expr::operand_count(node.op) ? cells[node.operands[i]] : node.operands[0];
      cells.push_back(add_cell(rules, node));
    }
  }
  rule.end = static_cast<std::uint32_t>(rules.nodes.size());
  rule.root = cells[tree.root];
  rules.rules.push_back(std::move(rule));
}

}  // namespace

std::string message_prefix(const std::string& origin) { return origin.empty() ? "" : origin + ": "; }

Rules::Rules(const Definition& source, std::size_t first, std::size_t last) : definition(&source) {
  for (const Dimension& dimension : source.dimensions) {
    std::vector<expr::Value>& domain = domains.emplace_back();
    for (const DimValue& value : dimension.values) domain.push_back(expr::Value::of(value));
    expr::Bounds all = expr::Bounds::of(domain.front());
    for (std::size_t i = 1; i < domain.size(); ++i) all = expr::either(all, expr::Bounds::of(domain[i]));
    domain_bounds.push_back(all);
    add_cell(*this, {.op = expr::Op::kName}, domain.front());
  }
  for (std::size_t i = first; i < last; ++i) add_rule(*this, source.constraints[i]);
}

std::vector<std::size_t> Rules::declared_order() const {
  std::vector<std::size_t> order;
  for (std::size_t d = 0; d < domains.size(); ++d)
    if (domains[d].size() > 1) order.push_back(d);
  return order;
}

std::vector<std::size_t> Rules::random_order(Rng& rng) const {
  std::vector<std::size_t> order = declared_order();
  rng.shuffle(order);
  std::vector<double> pull(domains.size());
  for (auto place = order.begin(); place != order.end(); ++place) {
    std::iter_swap(place, std::max_element(place, order.end(), [&](auto a, auto b) { return pull[a] < pull[b]; }));
    for (const Rule& rule : rules) {
      if (std::find(rule.dimensions.begin(), rule.dimensions.end(), *place) == rule.dimensions.end()) continue;
      for (const std::size_t d : rule.dimensions) pull[d] += 1.0 / static_cast<double>(rule.dimensions.size());
    }
  }
  return order;
}

const Rules::Rule* Rules::broken_by(const Point& point) const {
  std::vector<expr::Value> cells = initial;
  for (std::size_t d = 0; d < point.size(); ++d) cells[d] = domains[d][point[d]];
  const Rule* faulted = nullptr;
  for (const Rule& rule : rules) {
    for (std::uint32_t cell = rule.begin; cell < rule.end; ++cell)
      if (nodes[cell].op != expr::Op::kConstant) cells[cell] = expr::apply(nodes[cell], cells.data());
    if (cells[rule.root].is_true()) continue;
    if (!cells[rule.root].is_fault()) return &rule;
    if (faulted == nullptr) faulted = &rule;
  }
  if (faulted != nullptr) fail(*faulted, cells[faulted->root], point);
  return nullptr;
}

void Rules::fail(const Rule& rule, const expr::Value& fault, const Point& point) const {
  Config where;
  for (const std::size_t d : rule.dimensions)
    where[definition->dimensions[d].name] = definition->dimensions[d].values[point[d]];
  try {
    expr::fail_with(rule.constraint->expression.text(), fault);
  } catch (const InputError& error) {
    throw InputError("{}{}{}{}", message_prefix(rule.constraint->origin), error.what(), where.empty() ? "" : " with ",
                     config_text(where));
  }
}

}  // namespace ptxtune::space
