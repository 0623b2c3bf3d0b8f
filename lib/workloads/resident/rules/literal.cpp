#include "workloads/resident/rules/literal.hpp"

#include <charconv>

#include "base/text.hpp"

namespace ptxtune::resident::rules {

std::optional<std::int64_t> parse_integer(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  int base = 10;
  if (text.starts_with("0x") || text.starts_with("0b")) {
    base = text[1] == 'x' ? 16 : 2;
    text.remove_prefix(2);
  }
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc{} || end != text.data() + text.size() || text.starts_with('-')) return std::nullopt;
  return is_negative ? -value : value;
}

Literal read_literal(Lexer& lexer) {
  if (lexer.at_string()) return {.form = Literal::Form::kString, .text = lexer.take_string()};
  const Place start = lexer.here();
  const bool is_negative = lexer.accept("-");
  if (!lexer.at_word() || lexer.at_name()) {
    if (is_negative) start.fail("arithmetic is not supported; a minus can stand only before a number");
    lexer.unexpected("a variable, a number, a string or _");
  }
  std::string_view digits = lexer.token();
  const bool is_unsigned = digits.ends_with('u');
  if (is_unsigned) digits.remove_suffix(1);
  const std::optional<std::int64_t> number = parse_integer(digits);
  if (!number) lexer.here().fail("'{}' is not a whole number of 32 bits", excerpt(lexer.token()));
  lexer.advance();
  return {is_unsigned ? Literal::Form::kUnsigned : Literal::Form::kInteger, is_negative ? -*number : *number};
}

}  // namespace ptxtune::resident::rules
