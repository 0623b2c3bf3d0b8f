#include "expr/expression.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "expr/operators.hpp"
#include "expr/tree.hpp"

namespace ptxtune::expr {
namespace {

[[noreturn]] void fail_unknown_name(const Tree& tree, std::size_t name, const std::vector<std::string>& known) {
  const auto use = std::find_if(tree.nodes.begin(), tree.nodes.end(),
                                [&](const Node& node) { return node.op == Op::kName && node.index == name; });
  fail_at(tree.text, use->column,
          fmt::format("unknown name '{:.60}'{}", tree.names[name], suggestion(tree.names[name], known)));
}

Tree tree_of_number(std::int64_t number) {
  Tree tree;
  tree.text = std::to_string(number);
  tree.constants.emplace_back(number);
  tree.nodes.push_back({.op = Op::kConstant, .column = 1});
  return tree;
}

}  // namespace

Expression::Expression(std::string_view text, Dialect dialect)
    : tree_(std::make_shared<const Tree>(parse(text, dialect, Lists::kRefused))) {}

Expression::Expression(std::int64_t number) : tree_(std::make_shared<const Tree>(tree_of_number(number))) {}

const std::string& Expression::text() const { return tree_->text; }

const std::vector<std::string>& Expression::names() const { return tree_->names; }

void Expression::require_names(const std::vector<std::string>& known) const {
  for (std::size_t name = 0; name < names().size(); ++name)
    if (std::find(known.begin(), known.end(), names()[name]) == known.end()) fail_unknown_name(*tree_, name, known);
}

DimValue Expression::value(const Lookup& lookup) const {
  std::vector<DimValue> named;
  named.reserve(names().size());
  for (const std::string& name : names()) {
    std::optional<DimValue> found = lookup(name);
    if (!found) fail_unknown_name(*tree_, named.size(), {});
    named.push_back(std::move(*found));
  }
  std::vector<Value> values(tree_->nodes.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Node& node = tree_->nodes[i];
    if (operand_count(node.op) > 0) {
      values[i] = apply(node, values.data());
    } else {
      values[i] = Value::of(node.op == Op::kName ? named[node.index] : tree_->constants[node.index]);
    }
  }
  if (values[tree_->root].is_fault()) fail_with(text(), values[tree_->root]);
  return values[tree_->root].owned();
}

std::optional<DimValue> Values::operator()(std::string_view name) const {
  if (const auto found = config.find(name); found != config.end()) return found->second;
  if (const auto found = constants.find(name); found != constants.end()) return found->second;
  return std::nullopt;
}

std::int64_t Expression::integer(const Lookup& lookup) const {
  const DimValue result = value(lookup);
  const Value number = Value::of(result);
  if (number.is_whole()) return number.integer;
  if (number.is_number() && number.real == std::floor(number.real) && std::fabs(number.real) < 0x1p63)
    return static_cast<std::int64_t>(number.real);
  fail_at(text(), tree_->nodes[tree_->root].column, fmt::format("'{}' where an integer is needed", to_string(result)));
}

std::int64_t Expression::integer(const Constants& constants, const Config& config) const {
  return integer([&](std::string_view name) -> std::optional<DimValue> {
    if (auto found = Values{constants, config}(name)) return found;
    std::vector<std::string> known;
    for (const auto& entry : config) known.push_back(entry.first);
    for (const auto& entry : constants) known.push_back(entry.first);
    require_names(known);
    return std::nullopt;
  });
}

std::int64_t evaluate(std::string_view text, const Lookup& lookup) { return Expression(text).integer(lookup); }

std::int64_t evaluate(std::string_view text, const Constants& constants, const Config& config) {
  return Expression(text).integer(constants, config);
}

}  // namespace ptxtune::expr
