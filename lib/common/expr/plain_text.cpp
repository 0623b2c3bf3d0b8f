#include "expr/plain_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <vector>

#include "base/error.hpp"
#include "expr/functions.hpp"
#include "expr/operators.hpp"

namespace ptxtune::expr {
namespace {

/// It bounds the recursion.
constexpr std::size_t kMostPrintedNodes = 1'000;

/// How tightly a piece of text holds together, loosest first.
enum class Binding { kChoice, kOr, kAnd, kNot, kComparison, kSum, kProduct, kSign, kPower, kAtom };

struct Printed {
  std::string text;
  Binding binding = Binding::kAtom;

  [[nodiscard]] std::string as(Binding needed) const { return binding < needed ? "(" + text + ")" : text; }
};

Printed printed_literal(const DimValue& value) {
  if (const auto* text = std::get_if<std::string>(&value))
    return {(std::ostringstream() << std::quoted(*text, '\'')).str()};
  if (const auto* truth = std::get_if<bool>(&value)) return {*truth ? "True" : "False"};
  if (value == DimValue(std::int64_t{INT64_MIN})) return {fmt::format("{} - 1", -INT64_MAX), Binding::kSum};
  const std::string number = to_string(value);
  return {number, number.starts_with('-') ? Binding::kSign : Binding::kAtom};
}

class PlainPrinter {
 public:
  PlainPrinter(const Tree& tree, const Lookup& known) : tree_(tree), values_(tree.nodes.size()) {
    if (tree.nodes.size() > kMostPrintedNodes) refuse();
    for (const std::string& name : tree.names) named_.push_back(known ? known(name) : std::nullopt);
    for (const Node& node : tree.nodes) facts_.push_back(fact_about(node));
  }

  /// Prints `text` in place of this name.
  void define(std::string_view name, Printed text) { defined_.emplace(name, std::move(text)); }

  /// With `as_truth`, nothing matters of the value but whether it is true.
  [[nodiscard]] Printed print(std::uint32_t id, bool as_truth) const {
    id = facts_[id].stands_for;
    if (is_settled(id)) return printed_literal(values_[id].owned());
    Printed printed = print_operator(tree_.nodes[id], as_truth);
    if (printed.text.size() > kMaxLength) refuse();
    return printed;
  }

 private:
  struct Fact {
    std::uint32_t stands_for = 0;  ///< Itself, or the operand that a settled condition selects.
    bool is_known = false;
    bool is_boolean = false;
  };

  [[noreturn]] void refuse() const { fail_at(tree_.text, 1, "the expression is too long to export; split it"); }
  [[nodiscard]] bool is_settled(std::uint32_t id) const { return facts_[id].is_known && !values_[id].is_fault(); }

  Fact fact_about(const Node& node) {
    const auto id = static_cast<std::uint32_t>(facts_.size());
    const auto [a, b, c] = node.operands;
    if (node.op == Op::kName && !named_[node.index]) return {id};
    if (operand_count(node.op) == 0) {
      values_[id] = Value::of(node.op == Op::kName ? *named_[node.index] : tree_.constants[node.index]);
      return {id, true, values_[id].kind == Value::Kind::kBoolean};
    }
    if ((node.op == Op::kAnd || node.op == Op::kOr || node.op == Op::kChoose) && is_settled(a)) {
      const bool holds = values_[a].is_true();
      const std::uint32_t chosen = node.op == Op::kChoose ? (holds ? b : c) : holds == (node.op == Op::kAnd) ? b : a;
      values_[id] = values_[chosen];
      return facts_[chosen];
    }
    const bool is_known = std::all_of(node.operands.begin(), node.operands.begin() + operand_count(node.op),
                                      [&](std::uint32_t operand) { return facts_[operand].is_known; });
    if (is_known) values_[id] = apply(node, values_.data());
    const bool joins_booleans =
        (node.op == Op::kAnd || node.op == Op::kOr) && facts_[a].is_boolean && facts_[b].is_boolean;
    const bool compares = node.op >= Op::kLess && node.op <= Op::kNotEqual;
    return {id, is_known, joins_booleans || compares || node.op == Op::kNot || node.op == Op::kTruth};
  }

  [[nodiscard]] Printed print_operator(const Node& node, bool as_truth) const {
    const auto operand = [&](std::size_t which, Binding needed, bool truth = false) {
      return print(node.operands.at(which), truth).as(needed);
    };
    const auto infix = [&](std::string_view sign, Binding binding, bool truth = false) {
      const auto tighter = static_cast<Binding>(static_cast<int>(binding) + 1);
      const Binding left = binding == Binding::kComparison ? tighter : binding;
      return Printed{fmt::format("{} {} {}", operand(0, left, truth), sign, operand(1, tighter, truth)), binding};
    };
    switch (node.op) {
      case Op::kName:
        return defined_ && defined_->first == tree_.names[node.index] ? defined_->second
                                                                      : Printed{tree_.names[node.index]};
      case Op::kNegate:
        return {"-" + operand(0, Binding::kSign), Binding::kSign};
      case Op::kNot:
        return {"not " + operand(0, Binding::kNot, true), Binding::kNot};
      case Op::kTruth:
        if (as_truth || facts_[node.operands[0]].is_boolean) return print(node.operands[0], true);
        return {"bool(" + operand(0, Binding::kChoice, true) + ")"};
      case Op::kAdd:
        return infix("+", Binding::kSum);
      case Op::kSubtract:
        return infix("-", Binding::kSum);
      case Op::kMultiply:
        return infix("*", Binding::kProduct);
      case Op::kDivide:
        return infix("/", Binding::kProduct);
      case Op::kFloorDivide:
        return infix("//", Binding::kProduct);
      case Op::kModulo:
        return infix("%", Binding::kProduct);
      case Op::kPower:
        return {operand(0, Binding::kAtom) + " ** " + operand(1, Binding::kSign), Binding::kPower};
      case Op::kLess:
        return infix("<", Binding::kComparison);
      case Op::kLessEqual:
        return infix("<=", Binding::kComparison);
      case Op::kEqual:
        return infix("==", Binding::kComparison);
      case Op::kNotEqual:
        return infix("!=", Binding::kComparison);
      case Op::kAnd:
        return infix("and", Binding::kAnd, as_truth);
      case Op::kOr:
        return infix("or", Binding::kOr, as_truth);
      case Op::kChoose:
        return {fmt::format("{} if {} else {}", operand(1, Binding::kOr), operand(0, Binding::kOr, true),
                            operand(2, Binding::kChoice)),
                Binding::kChoice};
      default:
        break;
    }
    const std::vector<Function> functions = functions_of(Dialect::kPython, Lists::kRefused);
    const std::string second = operand_count(node.op) > 1 ? ", " + operand(1, Binding::kChoice) : "";
    return {fmt::format("{}({}{})", std::ranges::find(functions, node.op, &Function::op)->name,
                        operand(0, Binding::kChoice), second)};
  }

  const Tree& tree_;
  std::vector<std::optional<DimValue>> named_;
  std::vector<Value> values_;  ///< Of the nodes that are known.
  std::vector<Fact> facts_;
  std::optional<std::pair<std::string_view, Printed>> defined_;
};

}  // namespace

std::string plain_text(const Expression& expression, const Lookup& known) {
  return PlainPrinter(expression.tree(), known).print(expression.tree().root, false).text;
}

Expression simplified(const Expression& expression, const Lookup& known) {
  return Expression(plain_text(expression, known), Dialect::kPython);
}

Expression substituted(const Expression& expression, std::string_view name, const Expression& definition) {
  PlainPrinter printer(expression.tree(), nullptr);
  printer.define(name, PlainPrinter(definition.tree(), nullptr).print(definition.tree().root, false));
  return Expression(printer.print(expression.tree().root, false).text, Dialect::kPython);
}

std::optional<DimValue> constant_value(const Expression& expression) {
  if (!expression.names().empty()) return std::nullopt;
  try {
    return expression.value([](std::string_view /*name*/) { return std::nullopt; });
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace ptxtune::expr
