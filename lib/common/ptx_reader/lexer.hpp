#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ptxtune::ptx {

struct Token {
  /// A word keeps its dotted parts, as in "ld.global.f32" and "%tid.x". A directive is one part with its dot.
  enum class Kind : std::uint8_t { kEnd, kWord, kDirective, kNumber, kString, kSymbol };
  Kind kind = Kind::kEnd;
  std::string_view text;
  std::uint32_t line = 1;
};

bool is_name_character(char c);

/// PTX text as tokens, with one of lookahead. Every failure is an InputError naming the origin and the line.
class Lexer {
 public:
  Lexer(std::string_view text, std::string_view origin);

  [[nodiscard]] const Token& peek() const { return next_; }
  [[nodiscard]] bool at(Token::Kind kind) const { return next_.kind == kind; }
  [[nodiscard]] bool at(std::string_view text) const { return next_.text == text; }
  Token take();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view expect(Token::Kind kind, std::string_view what);

  /// Drops the tokens that are left on this line.
  void skip_line(std::uint32_t line);
  /// Drops tokens up to and including the next semicolon.
  void skip_statement();
  /// Drops the next token and the bytes after it, whatever they are, so that `marker` is next.
  void skip_text_until(std::string_view marker);
  /// Drops the bytes of `depth` open braces without making tokens, and returns how many are still open. That is above
  /// 0 only when it stopped early, at a statement that begins with the directive `stop`.
  int skip_braces(int depth, std::string_view stop = {});

  [[noreturn]] void fail(std::string_view message) const { fail_at(next_.line, message); }
  [[noreturn]] void fail_at(std::uint32_t line, std::string_view message) const;
  [[noreturn]] void fail_expected(std::string_view what) const;

 private:
  [[nodiscard]] char byte(std::size_t position) const { return position < text_.size() ? text_[position] : '\0'; }
  [[nodiscard]] bool begins_statement(std::string_view directive) const;
  bool skip_comment();
  void skip_blanks();
  void scan_string();
  void scan_word();
  void scan_number();
  Token::Kind scan_token();
  void advance();

  std::string_view text_;
  std::string_view origin_;
  std::size_t position_ = 0;
  std::uint32_t line_ = 1;
  Token next_;
};

}  // namespace ptxtune::ptx
