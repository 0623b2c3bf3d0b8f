#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "expr/functions.hpp"
#include "expr/lexer.hpp"
#include "expr/tree.hpp"

namespace ptxtune::expr {
namespace {

/// Recursive descent with Python's precedence, loosest first.
class Parser {
 public:
  Parser(std::string_view text, Dialect dialect, Lists lists)
      : text_(text), dialect_(dialect), lists_(lists), tokens_(tokenize(text, dialect)) {}

  Tree run() && {
    tree_.text = text_;
    tree_.root = conditional();
    if (peek().kind != Token::Kind::kEnd) fail_expecting("an operator");
    return std::move(tree_);
  }

 private:
  using Id = std::uint32_t;

  [[nodiscard]] const Token& peek() const { return tokens_[position_]; }
  [[nodiscard]] const Token& last() const { return tokens_[position_ - 1]; }
  bool take(std::string_view spelling) {
    const bool found = peek().text == spelling;
    if (found) ++position_;
    return found;
  }
  void expect(std::string_view spelling) {
    if (!take(spelling)) fail_expecting(fmt::format("'{}'", spelling));
  }
  [[noreturn]] void fail_expecting(std::string_view wanted) const {
    const std::string found = peek().kind == Token::Kind::kEnd ? "the end" : fmt::format("'{:.40}'", peek().text);
    fail_at(text_, peek().column, fmt::format("expected {} but found {}", wanted, found));
  }

  Id add(Op op, const Token& at, std::array<Id, 3> operands, std::size_t index = 0) {
    tree_.nodes.push_back({op, operands, static_cast<std::uint32_t>(index), at.column});
    return static_cast<Id>(tree_.nodes.size() - 1);
  }
  Id constant(const DimValue& value, const Token& at) {
    tree_.constants.push_back(value);
    return add(Op::kConstant, at, {}, tree_.constants.size() - 1);
  }
  std::size_t name_index(std::string_view name) {
    const auto found = std::find(tree_.names.begin(), tree_.names.end(), name);
    if (found != tree_.names.end()) return found - tree_.names.begin();
    tree_.names.emplace_back(name);
    return tree_.names.size() - 1;
  }

  /// Every recursion goes through here, which bounds the stack.
  Id nested(Id (Parser::*rule)()) {
    if (++depth_ > kMaxDepth) fail_at(text_, peek().column, fmt::format("nesting deeper than {}", kMaxDepth));
    const Id result = (this->*rule)();
    --depth_;
    return result;
  }

  Id conditional() {
    const Id chosen = disjunction();
    if (!take("if")) return chosen;
    const Token& at = last();
    const Id condition = disjunction();
    expect("else");
    return add(Op::kChoose, at, {condition, chosen, nested(&Parser::conditional)});
  }

  Id logical(std::string_view word, Op op, Id (Parser::*operand)()) {
    Id left = (this->*operand)();
    while (take(word)) {
      const Token& at = last();
      left = add(op, at, {left, (this->*operand)()});
      // Python gives the deciding operand; a spec gives 1 or 0.
      if (dialect_ == Dialect::kSpec) left = add(Op::kTruth, at, {left});
    }
    return left;
  }
  Id disjunction() { return logical("or", Op::kOr, &Parser::conjunction); }
  Id conjunction() { return logical("and", Op::kAnd, &Parser::negation); }

  Id negation() {
    if (!take("not")) return comparison();
    const Token& at = last();
    return add(Op::kNot, at, {nested(&Parser::negation)});
  }

  Id comparison() {
    Id left = sum();
    if (peek().text == "in" || peek().text == "not") return membership(left);
    std::optional<Id> chain;
    while (take("<") || take("<=") || take(">") || take(">=") || take("==") || take("!=")) {
      const Token& at = last();
      const Id right = sum();
      const Id link = compare(at, left, right);
      chain = chain ? add(Op::kAnd, at, {*chain, link}) : link;
      left = right;
    }
    return chain.value_or(left);
  }

  Id compare(const Token& at, Id left, Id right) {
    if (at.text == "==") return add(Op::kEqual, at, {left, right});
    if (at.text == "!=") return add(Op::kNotEqual, at, {left, right});
    if (at.text[0] == '>') std::swap(left, right);
    return add(at.text.size() == 1 ? Op::kLess : Op::kLessEqual, at, {left, right});
  }

  Id membership(Id subject) {
    const bool negated = take("not");
    expect("in");
    const Token& at = last();
    if (!take("[") && !take("(")) fail_expecting("a list in brackets");
    Id found = constant(false, at);
    for (const Id item : items(last().text == "[" ? "]" : ")"))
      found = add(Op::kOr, at, {found, add(Op::kEqual, at, {subject, item})});
    return negated ? add(Op::kNot, at, {found}) : found;
  }

  Id sum() {
    Id left = product();
    while (take("+") || take("-")) {
      const Token& at = last();
      left = add(at.text == "+" ? Op::kAdd : Op::kSubtract, at, {left, product()});
    }
    return left;
  }

  Id product() {
    Id left = unary();
    while (take("*") || take("/") || take("//") || take("%")) {
      const Token& at = last();
      Op op = Op::kFloorDivide;
      if (at.text == "*") op = Op::kMultiply;
      if (at.text == "%") op = Op::kModulo;
      if (at.text == "/" && dialect_ == Dialect::kPython) op = Op::kDivide;
      left = add(op, at, {left, unary()});
    }
    return left;
  }

  Id unary() {
    const Token& at = peek();
    if (take("-")) return add(Op::kNegate, at, {nested(&Parser::unary)});
    if (take("+")) return add(Op::kAdd, at, {constant(std::int64_t{0}, at), nested(&Parser::unary)});
    const Id base = indexed();
    if (!take("**")) return base;
    const Token& power = last();
    const Id result = add(Op::kPower, power, {base, nested(&Parser::unary)});
    return dialect_ == Dialect::kSpec ? add(Op::kFloor, power, {result}) : result;
  }

  Id indexed() {
    Id subject = atom();
    while (lists_ == Lists::kAllowed && take("[")) {
      const Token& at = last();
      subject = add(Op::kIndex, at, {subject, nested(&Parser::conditional)});
      expect("]");
    }
    return subject;
  }

  Id atom() {
    const Token& at = peek();
    if (take("(")) {
      const Id inner = nested(&Parser::conditional);
      if (lists_ == Lists::kAllowed && take(",")) return list_of(items(")", {inner}), at);
      expect(")");
      return inner;
    }
    if (lists_ == Lists::kAllowed && take("[")) return bracketed(at);
    if (at.kind == Token::Kind::kLiteral) return constant(tokens_[position_++].literal, at);
    const std::string_view name = take_name("a value");
    return take("(") ? call(at) : add(Op::kName, at, {}, name_index(name));
  }

  std::string_view take_name(std::string_view wanted) {
    constexpr std::array<std::string_view, 7> kKeywords{"and", "or", "not", "if", "else", "in", "for"};
    if (peek().kind != Token::Kind::kWord || std::count(kKeywords.begin(), kKeywords.end(), peek().text) > 0)
      fail_expecting(wanted);
    return tokens_[position_++].text;
  }

  std::vector<Id> items(std::string_view closer, std::vector<Id> found = {}) {
    while (!take(closer)) {
      found.push_back(nested(&Parser::conditional));
      if (peek().text == "for" && found.size() == 1 && lists_ == Lists::kAllowed) found[0] = comprehension(found[0]);
      if (!take(",") && peek().text != closer) fail_expecting(fmt::format("',' or '{}'", closer));
    }
    return found;
  }

  Id list_of(std::vector<Id> elements, const Token& at) {
    tree_.lists.push_back(std::move(elements));
    return add(Op::kList, at, {}, tree_.lists.size() - 1);
  }

  Id bracketed(const Token& at) {
    std::vector<Id> elements = items("]");
    if (elements.size() == 1 && tree_.nodes[elements[0]].op == Op::kComprehension) return elements[0];
    return list_of(std::move(elements), at);
  }

  Id comprehension(Id element) {
    expect("for");
    const Token& at = last();
    const std::size_t variable = name_index(take_name("a variable"));
    expect("in");
    const Id source = nested(&Parser::disjunction);
    const Id condition = take("if") ? nested(&Parser::disjunction) : constant(true, at);
    return add(Op::kComprehension, at, {element, source, condition}, variable);
  }

  [[nodiscard]] Function function_named(const Token& name) const {
    std::vector<std::string> known;
    for (const Function& function : functions_of(dialect_, lists_)) {
      if (function.name == name.text) return function;
      known.emplace_back(function.name);
    }
    fail_at(text_, name.column, fmt::format("unsupported function '{:.40}'{}", name.text, advice(name.text, known)));
  }

  Id call(const Token& name) {
    const Function function = function_named(name);
    std::vector<Id> arguments = items(")");
    if (arguments.size() < function.fewest_arguments || arguments.size() > function.most_arguments) {
      const char* excess = arguments.size() < function.fewest_arguments ? "few" : "many";
      fail_at(text_, name.column, fmt::format("too {} arguments to '{}'", excess, name.text));
    }
    if (function.op == Op::kRange) {
      if (arguments.size() == 1) arguments.insert(arguments.begin(), constant(std::int64_t{0}, name));
      if (arguments.size() == 2) arguments.push_back(constant(std::int64_t{1}, name));
      return add(Op::kRange, name, {arguments[0], arguments[1], arguments[2]});
    }
    if (operand_count(function.op) == 1) return add(function.op, name, {arguments[0]});
    if (arguments.size() == 1) return add(function.op == Op::kMin ? Op::kLeast : Op::kGreatest, name, {arguments[0]});
    Id result = arguments[0];
    for (std::size_t i = 1; i < arguments.size(); ++i) result = add(function.op, name, {result, arguments[i]});
    return result;
  }

  std::string_view text_;
  Dialect dialect_;
  Lists lists_;
  std::vector<Token> tokens_;
  std::size_t position_ = 0;
  int depth_ = 0;
  Tree tree_;
};

}  // namespace

Tree parse(std::string_view text, Dialect dialect, Lists lists) { return Parser(text, dialect, lists).run(); }

}  // namespace ptxtune::expr
