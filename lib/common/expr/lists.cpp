#include "expr/lists.hpp"

#include <fmt/format.h>

#include <optional>
#include <utility>
#include <variant>

#include "expr/operators.hpp"
#include "expr/tree.hpp"

namespace ptxtune::expr {
namespace {

using List = std::vector<Value>;
using Object = std::variant<Value, List>;

/// Walks the tree recursively, because a comprehension evaluates its element many times.
class ListEvaluator {
 public:
  ListEvaluator(std::string_view text, const NamedLists& lists)
      : tree_(parse(text, Dialect::kPython, Lists::kAllowed)), lists_(lists), variables_(tree_.names.size()) {}

  std::vector<DimValue> whole_list() {
    std::vector<DimValue> values;
    for (const Value& value : list(tree_.root)) values.push_back(value.owned());
    return values;
  }
  DimValue whole_value() { return single(tree_.root).owned(); }

 private:
  static constexpr std::size_t kMaxSteps = 20 * kMaxListLength;

  [[noreturn]] void fail(const Node& node, std::string_view problem) const {
    fail_at(tree_.text, node.column, problem);
  }

  void spend(const Node& node, std::size_t steps) {
    steps_ += steps;
    if (steps_ > kMaxSteps) fail(node, fmt::format("more than {} steps of work", kMaxSteps));
  }

  void append(const Node& node, List& target, const Value& value) {
    if (target.size() == kMaxListLength) fail(node, fmt::format("a list of more than {} values", kMaxListLength));
    spend(node, 1);
    target.push_back(value);
  }

  Object object(std::uint32_t id) {
    const Node& node = tree_.nodes[id];
    spend(node, 1);
    if (++depth_ > kMaxDepth) fail(node, fmt::format("nesting deeper than {}", kMaxDepth));
    Object result = compute(node);
    --depth_;
    if (const auto* value = std::get_if<Value>(&result); value && value->is_fault()) fail_with(tree_.text, *value);
    return result;
  }

  template <typename Kind>
  Kind as(std::uint32_t id, Object found) const {
    if (auto* wanted = std::get_if<Kind>(&found)) return std::move(*wanted);
    fail(tree_.nodes[id],
         found.index() == 0 ? "a single value where a list is needed" : "a list where a value is needed");
  }
  Value single(std::uint32_t id) { return as<Value>(id, object(id)); }
  List list(std::uint32_t id) { return as<List>(id, object(id)); }

  std::int64_t integer(std::uint32_t id) {
    const Value value = single(id);
    if (!value.is_whole()) fail(tree_.nodes[id], "an integer is needed");
    return value.integer;
  }

  Object compute(const Node& node) {
    const auto [a, b, c] = node.operands;
    switch (node.op) {
      case Op::kConstant:
        return Value::of(tree_.constants[node.index]);
      case Op::kName:
        return named(node);
      case Op::kList:
        return literal(node);
      case Op::kRange:
        return range(node);
      case Op::kComprehension:
        return comprehension(node);
      case Op::kToList:
        return list(a);
      case Op::kLength:
        return Value::of_integer(static_cast<std::int64_t>(list(a).size()));
      case Op::kLeast:
      case Op::kGreatest:
        return extreme(node);
      case Op::kIndex:
        return element(node);
      case Op::kChoose:
        return object(single(a).is_true() ? b : c);
      case Op::kAnd:
      case Op::kOr: {
        const Value first = single(a);
        return first.is_true() == (node.op == Op::kAnd) ? single(b) : first;
      }
      default:
        return arithmetic(node);
    }
  }

  Object named(const Node& node) {
    if (const std::optional<Value>& variable = variables_[node.index]) return *variable;
    const auto found = lists_.find(tree_.names[node.index]);
    if (found == lists_.end()) fail(node, fmt::format("unknown name '{:.60}'", tree_.names[node.index]));
    List values;
    for (const DimValue& value : found->second) append(node, values, Value::of(value));
    return values;
  }

  List literal(const Node& node) {
    List values;
    for (const std::uint32_t item : tree_.lists[node.index]) append(node, values, single(item));
    return values;
  }

  List range(const Node& node) {
    std::int64_t next = integer(node.operands[0]);
    const std::int64_t stop = integer(node.operands[1]);
    const std::int64_t step = integer(node.operands[2]);
    if (step == 0) fail(node, "a range with step 0");
    List values;
    while (step > 0 ? next < stop : next > stop) {
      append(node, values, Value::of_integer(next));
      if (__builtin_add_overflow(next, step, &next)) break;
    }
    return values;
  }

  List comprehension(const Node& node) {
    const std::optional<Value> outer = variables_[node.index];
    List values;
    for (const Value& item : list(node.operands[1])) {
      variables_[node.index] = item;
      if (single(node.operands[2]).is_true()) append(node, values, single(node.operands[0]));
    }
    variables_[node.index] = outer;
    return values;
  }

  Value extreme(const Node& node) {
    const List values = list(node.operands[0]);
    if (values.empty()) fail(node, "an empty list");
    const Node step{.op = node.op == Op::kLeast ? Op::kMin : Op::kMax, .column = node.column};
    Value result = values.front();
    for (const Value& value : values) result = apply_generally(step, result, value, value);
    return result;
  }

  Value element(const Node& node) {
    const List values = list(node.operands[0]);
    const auto size = static_cast<std::int64_t>(values.size());
    const std::int64_t index = integer(node.operands[1]);
    if (index < -size || index >= size) fail(node, fmt::format("index {} into a list of {}", index, size));
    return values[index < 0 ? index + size : index];
  }

  Object arithmetic(const Node& node) {
    Object left = object(node.operands[0]);
    if (auto* joined = std::get_if<List>(&left); joined && node.op == Op::kAdd) {
      for (const Value& value : list(node.operands[1])) append(node, *joined, value);
      return left;
    }
    const auto first = as<Value>(node.operands[0], std::move(left));
    const Value second = operand_count(node.op) == 1 ? first : single(node.operands[1]);
    return apply_generally(node, first, second, second);
  }

  Tree tree_;
  const NamedLists& lists_;
  std::vector<std::optional<Value>> variables_;  ///< By name, while a comprehension binds it.
  std::size_t steps_ = 0;
  int depth_ = 0;
};

}  // namespace

std::vector<DimValue> evaluate_list(std::string_view text) { return ListEvaluator(text, {}).whole_list(); }

DimValue evaluate_over_lists(std::string_view text, const NamedLists& lists) {
  return ListEvaluator(text, lists).whole_value();
}

}  // namespace ptxtune::expr
