#include "expr/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "expr/tree.hpp"

namespace ptxtune::expr {
namespace {

bool starts_word(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool continues_word(char c) { return starts_word(c) || is_digit(c) || c == '.'; }

/// Longer symbols come first. One with a hint is refused.
constexpr std::array<std::pair<std::string_view, std::string_view>, 28> kSymbols{{
    {"&&", "write 'and'"},
    {"||", "write 'or'"},
    {"<<", "multiply by a power of 2"},
    {">>", "divide by a power of 2"},
    {"**", ""},
    {"//", ""},
    {"<=", ""},
    {">=", ""},
    {"==", ""},
    {"!=", ""},
    {"=", "write '=='"},
    {"!", "write 'not'"},
    {"&", "write 'and', or use '%'"},
    {"|", "write 'or'"},
    {"^", "write '**' for a power"},
    {"<", ""},
    {">", ""},
    {"+", ""},
    {"-", ""},
    {"*", ""},
    {"/", ""},
    {"%", ""},
    {"(", ""},
    {")", ""},
    {"[", ""},
    {"]", ""},
    {",", ""},
    {".", ""},  // Never valid, but the parser has more to say about what precedes it.
}};

class Lexer {
 public:
  Lexer(std::string_view text, Dialect dialect) : text_(text), dialect_(dialect) {}

  Token next() {
    position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
    begin_ = position_;
    if (position_ == text_.size()) return token(Token::Kind::kEnd);
    const char c = peek();
    if (is_digit(c) || (c == '.' && is_digit(peek(1)))) return number();
    if (starts_word(c)) return word();
    return c == '"' || c == '\'' ? quoted() : symbol();
  }

 private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return position_ + ahead < text_.size() ? text_[position_ + ahead] : '\0';
  }
  [[nodiscard]] std::string_view taken() const { return text_.substr(begin_, position_ - begin_); }
  [[nodiscard]] std::uint32_t column() const { return static_cast<std::uint32_t>(begin_ + 1); }
  [[nodiscard]] Token token(Token::Kind kind, DimValue literal = {}) const {
    return {kind, taken(), column(), std::move(literal)};
  }
  [[noreturn]] void fail(std::string_view problem) const { fail_at(text_, column(), problem); }

  Token word() {
    while (continues_word(peek())) ++position_;
    if (taken() == "true" || taken() == "True") return token(Token::Kind::kLiteral, true);
    if (taken() == "false" || taken() == "False") return token(Token::Kind::kLiteral, false);
    return token(Token::Kind::kWord);
  }

  template <typename Number, typename... Base>
  Token convert(std::string_view digits, Base... base) const {
    Number number{};
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base...);
    if (error == std::errc::result_out_of_range) fail(fmt::format("overflow in the number {:.40}", taken()));
    if (error != std::errc() || end != digits.data() + digits.size())
      fail(fmt::format("'{:.40}' is not a number", taken()));
    return token(Token::Kind::kLiteral, number);
  }

  Token number() {
    const bool hex = peek() == '0' && (peek(1) == 'x' || peek(1) == 'X');
    while (continues_word(peek())) {
      const bool signed_exponent = !hex && (peek() == 'e' || peek() == 'E') && (peek(1) == '-' || peek(1) == '+');
      position_ += signed_exponent ? 2 : 1;
    }
    std::string digits(taken());
    std::erase(digits, '_');
    if (hex) return convert<std::int64_t>(std::string_view(digits).substr(2), 16);
    if (digits.find_first_of(".eE") == std::string::npos) return convert<std::int64_t>(digits, 10);
    if (dialect_ == Dialect::kSpec) fail(fmt::format("'{:.40}' is not an integer", taken()));
    return convert<double>(digits);
  }

  Token quoted() {
    const char quote = text_[position_++];
    std::string content;
    for (; peek() != quote; ++position_) {
      if (position_ == text_.size()) fail("a string is not closed");
      if (peek() == '\\') {
        ++position_;
        if (peek() != '\\' && peek() != '"' && peek() != '\'') fail("a backslash may escape only a quote or itself");
      }
      content += peek();
    }
    ++position_;
    return token(Token::Kind::kLiteral, std::move(content));
  }

  Token symbol() {
    for (const auto& [spelling, hint] : kSymbols) {
      if (!text_.substr(position_).starts_with(spelling)) continue;
      if (!hint.empty()) fail(fmt::format("unsupported operator '{}'; {}", spelling, hint));
      position_ += spelling.size();
      return token(Token::Kind::kSymbol);
    }
    if (peek() > ' ' && peek() <= '~') fail(fmt::format("unexpected '{}'", peek()));
    fail("a character that is not printable ASCII");
  }

  std::string_view text_;
  Dialect dialect_;
  std::size_t begin_ = 0;
  std::size_t position_ = 0;
};

}  // namespace

std::vector<Token> tokenize(std::string_view text, Dialect dialect) {
  if (text.size() > kMaxLength) fail_at(text, kMaxLength + 1, fmt::format("more than {} characters", kMaxLength));
  Lexer lexer(text, dialect);
  std::vector<Token> tokens;
  do {
    tokens.push_back(lexer.next());
    if (tokens.back().text == "lambda") fail_at(text, tokens.back().column, "unsupported keyword 'lambda'");
  } while (tokens.back().kind != Token::Kind::kEnd);
  return tokens;
}

}  // namespace ptxtune::expr
