#include "ptx_reader/constant.hpp"

#include <bit>
#include <charconv>
#include <utility>

namespace ptxtune::ptx {
namespace {

Operand constant_of(Operand::Kind kind, std::uint64_t bits) {
  return {.kind = kind, .value = static_cast<std::int64_t>(bits)};
}
Operand integer_constant(std::uint64_t bits) { return constant_of(Operand::Kind::kInteger, bits); }
Operand real_constant(double value) {
  return constant_of(Operand::Kind::kFloat64, std::bit_cast<std::uint64_t>(value));
}

template <typename Number, typename... Base>
Number convert_digits(const Lexer& lexer, std::string_view digits, Base... base) {
  Number value{};
  const char* last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, value, base...);
  if (error != std::errc() || end != last) lexer.fail_expected("a number that fits 64 bits");
  return value;
}

Operand literal_at(const Lexer& lexer) {
  std::string_view text = lexer.peek().text;
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  if (prefix == 'f' || prefix == 'd') {
    return constant_of(prefix == 'f' ? Operand::Kind::kFloat32 : Operand::Kind::kFloat64,
                       convert_digits<std::uint64_t>(lexer, text.substr(2), 16));
  }
  if (text.back() == 'U') text.remove_suffix(1);
  if (prefix == 'x' || prefix == 'b') {
    return integer_constant(convert_digits<std::uint64_t>(lexer, text.substr(2), prefix == 'x' ? 16 : 2));
  }
  if (text.find_first_of(".eE") != std::string_view::npos) return real_constant(convert_digits<double>(lexer, text));
  return integer_constant(convert_digits<std::uint64_t>(lexer, text, text[0] == '0' ? 8 : 10));
}

/// C's order; 0 for a token that is not a binary operator.
int precedence_of(const Token& token) {
  static constexpr std::pair<std::string_view, int> kOperators[] = {
      {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {">", 7},
      {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
  if (token.kind != Token::Kind::kSymbol || token.text[0] == ';' || token.text[0] == ',') return 0;
  for (const auto& [symbol, precedence] : kOperators) {
    if (token.text == symbol) return precedence;
  }
  return 0;
}

template <typename Number>
bool compare_constants(const Lexer& lexer, std::string_view op, Number a, Number b) {
  if (op == "==" || op == "!=") return (a == b) == (op == "==");
  if (op == "<" || op == ">=") return (a < b) == (op == "<");
  if (op == ">" || op == "<=") return (a > b) == (op == ">");
  lexer.fail("this operator needs integers");
}

Operand fold_reals(const Lexer& lexer, std::string_view op, double a, double b) {
  if (op == "+") return real_constant(a + b);
  if (op == "-") return real_constant(a - b);
  if (op == "*") return real_constant(a * b);
  if (op == "/") return real_constant(a / b);
  return integer_constant(compare_constants(lexer, op, a, b) ? 1 : 0);
}

std::uint64_t fold_integers(const Lexer& lexer, std::string_view op, std::int64_t left, std::int64_t right) {
  const auto a = static_cast<std::uint64_t>(left);
  const auto b = static_cast<std::uint64_t>(right);
  if ((op == "/" || op == "%") && b == 0) lexer.fail("division by zero in a constant");
  if (op == "+") return a + b;
  if (op == "-") return a - b;
  if (op == "*") return a * b;
  if (op == "/") return right == -1 ? 0 - a : static_cast<std::uint64_t>(left / right);
  if (op == "%") return a % b;
  if (op == "<<") return a << (b % 64);
  if (op == ">>") return static_cast<std::uint64_t>(left >> (b % 64));
  if (op == "&") return a & b;
  if (op == "|") return a | b;
  if (op == "^") return a ^ b;
  if (op == "&&") return a != 0 && b != 0 ? 1 : 0;
  if (op == "||") return a != 0 || b != 0 ? 1 : 0;
  return compare_constants(lexer, op, left, right) ? 1 : 0;
}

Operand read_conditional(Lexer& lexer, int depth);

Operand negated_constant(const Operand& operand) {
  const auto bits = static_cast<std::uint64_t>(operand.value);
  if (operand.kind == Operand::Kind::kInteger) return integer_constant(0 - bits);
  return constant_of(operand.kind, bits ^ (std::uint64_t{1} << (operand.kind == Operand::Kind::kFloat32 ? 31 : 63)));
}

Operand read_unary(Lexer& lexer, int depth) {
  if (depth > kMaxDepth) lexer.fail("this constant is nested too deeply");
  if (lexer.at(Token::Kind::kNumber)) {
    Operand literal = literal_at(lexer);
    lexer.take();
    return literal;
  }
  if (lexer.accept("-")) return negated_constant(read_unary(lexer, depth + 1));
  if (lexer.accept("+")) return read_unary(lexer, depth + 1);
  if (lexer.accept("~")) return integer_constant(~static_cast<std::uint64_t>(read_unary(lexer, depth + 1).value));
  if (lexer.accept("!")) return integer_constant(read_unary(lexer, depth + 1).value == 0 ? 1 : 0);
  if (lexer.accept("WARP_SZ")) return integer_constant(32);
  if (!lexer.accept("(")) lexer.fail_expected("a constant");
  const bool is_cast = lexer.accept(".s64") || lexer.accept(".u64");
  if (is_cast) lexer.expect(")");
  Operand inner = is_cast ? read_unary(lexer, depth + 1) : read_conditional(lexer, depth + 1);
  if (!is_cast) lexer.expect(")");
  return inner;
}

Operand read_binary(Lexer& lexer, int lowest, int depth) {
  Operand left = read_unary(lexer, depth);
  for (int precedence = 0; (precedence = precedence_of(lexer.peek())) >= lowest;) {
    const std::string_view op = lexer.take().text;
    const Operand right = read_binary(lexer, precedence + 1, depth + 1);
    left = left.kind == Operand::Kind::kInteger && right.kind == Operand::Kind::kInteger
               ? integer_constant(fold_integers(lexer, op, left.value, right.value))
               : fold_reals(lexer, op, constant_as_double(left), constant_as_double(right));
  }
  return left;
}

Operand read_conditional(Lexer& lexer, int depth) {
  Operand condition = read_binary(lexer, 1, depth);
  if (!lexer.accept("?")) return condition;
  const Operand if_true = read_conditional(lexer, depth + 1);
  lexer.expect(":");
  const Operand if_false = read_conditional(lexer, depth + 1);
  return condition.value != 0 ? if_true : if_false;
}

}  // namespace

Operand read_constant(Lexer& lexer) { return read_conditional(lexer, 0); }

std::int64_t read_integer(Lexer& lexer) {
  const Operand constant = read_constant(lexer);
  if (constant.kind != Operand::Kind::kInteger) lexer.fail("expected an integer but found a floating-point number");
  return constant.value;
}

std::uint32_t read_count(Lexer& lexer) {
  if (!lexer.at(Token::Kind::kNumber)) lexer.fail_expected("a number");
  const Operand literal = literal_at(lexer);
  if (literal.kind != Operand::Kind::kInteger || !std::in_range<std::uint32_t>(literal.value)) {
    lexer.fail_expected("an integer that fits 32 bits");
  }
  lexer.take();
  return static_cast<std::uint32_t>(literal.value);
}

double constant_as_double(const Operand& constant) {
  if (constant.kind == Operand::Kind::kFloat32) return std::bit_cast<float>(static_cast<std::uint32_t>(constant.value));
  if (constant.kind == Operand::Kind::kFloat64) return std::bit_cast<double>(constant.value);
  return static_cast<double>(constant.value);
}

}  // namespace ptxtune::ptx
