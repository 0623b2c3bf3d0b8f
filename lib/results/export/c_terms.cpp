#include "export/c_terms.hpp"

#include <fmt/format.h>

#include "expr/tree.hpp"

namespace ptxtune::exporter {
namespace {

using expr::Op;

/// C with its type, which unlike a term's must be known beforehand.
struct TypedCode {
  enum class Type { kTruth, kInteger, kReal };
  std::string text;
  Type type = Type::kInteger;

  [[nodiscard]] bool is_real() const { return type == Type::kReal; }
  [[nodiscard]] std::string real() const { return is_real() ? text : "(double)" + text; }
  [[nodiscard]] std::string truth() const { return type == Type::kTruth ? text : "(" + text + " != 0)"; }
  [[nodiscard]] std::string number(bool as_real) const {
    return as_real ? real() : type == Type::kTruth ? "(long long)" + text : text;
  }
};

class CPrinter {
 public:
  CPrinter(const formulas::Term& term, const std::map<std::string, std::string>& names,
           const std::map<std::string, std::string>& floats)
      : tree_(term.tree()), names_(names), floats_(floats) {}

  [[nodiscard]] TypedCode value() const { return print(tree_.root); }
  [[nodiscard]] std::string truth() const { return truth(tree_.root); }

 private:
  using enum TypedCode::Type;

  template <typename... Args>
  static TypedCode helper(TypedCode::Type type, std::string_view name, const Args&... operands) {
    return {fmt::format("ptxtune_{}({})", name, fmt::join(std::vector<std::string>{operands...}, ", ")), type};
  }

  [[nodiscard]] std::string truth(std::uint32_t id) const {
    const expr::Node& node = tree_.nodes[id];
    if (node.op != Op::kAnd && node.op != Op::kOr) return print(id).truth();
    return fmt::format("({} {} {})", truth(node.operands[0]), node.op == Op::kAnd ? "&&" : "||",
                       truth(node.operands[1]));
  }

  [[nodiscard]] TypedCode print(std::uint32_t id) const {
    const expr::Node& node = tree_.nodes[id];
    const auto [a, b, c] = node.operands;
    if (expr::operand_count(node.op) == 0) return leaf(node);
    if (node.op == Op::kNot) return {"(!" + truth(a) + ")", kTruth};
    if (node.op == Op::kTruth) return {truth(a), kTruth};
    if (node.op == Op::kChoose) return either(truth(a), print(b), print(c));
    TypedCode code = expr::operand_count(node.op) == 1 ? unary(node.op, print(a)) : binary(node, print(a), print(b));
    if (code.text.size() > 16 * expr::kMaxLength)
      expr::fail_at(tree_.text, node.column, "the expression is too long to export; split it");
    return code;
  }

  [[nodiscard]] TypedCode leaf(const expr::Node& node) const {
    if (node.op == Op::kName) {
      if (const auto real = floats_.find(tree_.names[node.index]); real != floats_.end()) return {real->second, kReal};
      const auto named = names_.find(tree_.names[node.index]);
      if (named == names_.end()) expr::fail_at(tree_.text, node.column, "the plan's formulas use an unknown name");
      return {named->second};
    }
    const expr::Value constant = expr::Value::of(tree_.constants[node.index]);
    if (constant.is_whole()) return {c_integer(constant.integer)};
    if (constant.is_number()) return {fmt::format("({:.17e})", constant.real), kReal};
    expr::fail_at(tree_.text, node.column,
                  "a string that depends on the problem's size cannot be exported; compare the sizes themselves");
  }

  static TypedCode either(const std::string& condition, const TypedCode& then, const TypedCode& otherwise) {
    const bool is_real = then.is_real() || otherwise.is_real();
    return {fmt::format("({} ? {} : {})", condition, then.number(is_real), otherwise.number(is_real)),
            is_real ? kReal : kInteger};
  }

  static TypedCode unary(Op op, const TypedCode& a) {
    const std::string number = a.number(a.is_real());
    switch (op) {
      case Op::kNegate:
        return a.is_real() ? TypedCode{"(-" + number + ")", kReal} : helper(kInteger, "subtract", "0", number, "bad");
      case Op::kAbs:
        return a.is_real() ? helper(kReal, "real_abs", number) : helper(kInteger, "abs", number, "bad");
      case Op::kToFloat:
        return {a.real(), kReal};
      case Op::kSqrt:
        return helper(kReal, "finite", "sqrt(" + a.real() + ")", "bad");
      case Op::kPow2Floor:
      case Op::kPow2Ceil:
        if (a.is_real()) return helper(kInteger, "fault", "bad");
        return helper(kInteger, op == Op::kPow2Floor ? "pow2_floor" : "pow2_ceil", number, "bad");
      default:
        if (!a.is_real()) return {number};
        return helper(kInteger, op == Op::kFloor ? "floor" : op == Op::kCeil ? "ceil" : "truncate", number, "bad");
    }
  }

  [[nodiscard]] TypedCode binary(const expr::Node& node, const TypedCode& a, const TypedCode& b) const {
    if (node.op == Op::kAnd) return either(a.truth(), b, {"0LL", a.is_real() ? kReal : kInteger});
    if (node.op == Op::kOr) return either(a.truth(), a, b);
    const bool is_reciprocal = node.op == Op::kPower && tree_.nodes[node.operands[1]].op == Op::kNegate;
    const bool is_real = a.is_real() || b.is_real() || node.op == Op::kDivide || is_reciprocal;
    const std::string x = a.number(is_real);
    const std::string y = b.number(is_real);
    static const std::map<Op, const char*> kComparisons{
        {Op::kLess, "<"}, {Op::kLessEqual, "<="}, {Op::kEqual, "=="}, {Op::kNotEqual, "!="}};
    if (kComparisons.contains(node.op)) return {fmt::format("({} {} {})", x, kComparisons.at(node.op), y), kTruth};
    return is_real ? on_reals(node.op, x, y) : on_integers(node.op, x, y);
  }

  static TypedCode on_integers(Op op, const std::string& x, const std::string& y) {
    if (op == Op::kMin || op == Op::kMax) return helper(kInteger, op == Op::kMin ? "min" : "max", x, y);
    static const std::map<Op, const char*> kNames{{Op::kAdd, "add"},           {Op::kSubtract, "subtract"},
                                                  {Op::kMultiply, "multiply"}, {Op::kFloorDivide, "floor_divide"},
                                                  {Op::kModulo, "modulo"},     {Op::kCeilDivide, "ceil_divide"},
                                                  {Op::kPower, "power"}};
    return helper(kInteger, kNames.at(op), x, y, "bad");
  }

  static TypedCode on_reals(Op op, const std::string& x, const std::string& y) {
    TypedCode quotient = helper(kReal, "real_divide", x, y, "bad");
    switch (op) {
      case Op::kMin:
      case Op::kMax:
        return helper(kReal, op == Op::kMin ? "real_min" : "real_max", x, y);
      case Op::kDivide:
        return quotient;
      case Op::kFloorDivide:
        return {helper(kInteger, "floor", quotient.text, "bad").real(), kReal};
      case Op::kCeilDivide:
        return helper(kInteger, "ceil", quotient.text, "bad");
      case Op::kModulo:
        return helper(kReal, "real_modulo", x, y, "bad");
      case Op::kPower:
        return helper(kReal, "finite", fmt::format("pow({}, {})", x, y), "bad");
      default:
        return helper(kReal, "finite", x + (op == Op::kAdd ? " + " : op == Op::kSubtract ? " - " : " * ") + y, "bad");
    }
  }

  const expr::Tree& tree_;
  const std::map<std::string, std::string>& names_;
  const std::map<std::string, std::string>& floats_;
};

}  // namespace

std::string c_integer(std::int64_t number) {
  if (number == INT64_MIN) return "LLONG_MIN";
  return number < 0 ? fmt::format("({}LL)", number) : fmt::format("{}LL", number);
}

CTerms::CTerms(const std::vector<std::string>& free_constants) {
  for (std::size_t c = 0; c < free_constants.size(); ++c) add_name(free_constants[c], fmt::format("at[{}]", c));
}

std::string CTerms::integer(const formulas::Term& term) const {
  const TypedCode code = CPrinter(term, names_, floats_).value();
  return code.is_real() ? fmt::format("ptxtune_whole({}, bad)", code.text) : code.number(false);
}

std::string CTerms::real(const formulas::Term& term) const { return CPrinter(term, names_, floats_).value().real(); }

std::string CTerms::truth(const formulas::Term& term) const { return CPrinter(term, names_, floats_).truth(); }

}  // namespace ptxtune::exporter
