#include "ptx_reader/lexer.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ptxtune::ptx {
namespace {

using ByteSet = std::array<bool, 256>;

constexpr ByteSet byte_set(std::string_view members) {
  ByteSet set{};
  for (const char c : members) set[static_cast<unsigned char>(c)] = true;
  return set;
}

constexpr ByteSet kNameBytes = byte_set("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$");
constexpr ByteSet kSymbolBytes = byte_set("{}[]()<>,;:@!|&^~+-*/%=?");
constexpr ByteSet kBraceScanStops = byte_set("{}/\".\n");

bool in(const ByteSet& set, char c) { return set[static_cast<unsigned char>(c)]; }

}  // namespace

bool is_name_character(char c) { return in(kNameBytes, c); }

Lexer::Lexer(std::string_view text, std::string_view origin) : text_(text), origin_(origin) {
  if (text_.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
  // Compilers count a closing NUL in the size of their PTX, and people save it.
  while (text_.ends_with('\0')) text_.remove_suffix(1);
  advance();
}

Token Lexer::take() {
  const Token token = next_;
  advance();
  return token;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expected(fmt::format("'{}'", text));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) fail_expected(what);
  return take().text;
}

void Lexer::skip_line(std::uint32_t line) {
  while (!at(Token::Kind::kEnd) && next_.line == line) advance();
}

void Lexer::skip_statement() {
  while (!at(Token::Kind::kEnd) && !at(";")) advance();
  expect(";");
}

void Lexer::skip_text_until(std::string_view marker) {
  const std::size_t end = text_.find(marker, position_);
  if (end == std::string_view::npos) fail(fmt::format("no {} follows; is the file cut short?", marker));
  line_ += static_cast<std::uint32_t>(std::count(text_.begin() + position_, text_.begin() + end, '\n'));
  position_ = end;
  advance();
}

int Lexer::skip_braces(int depth, std::string_view stop) {
  position_ -= next_.text.size();
  while (depth > 0) {
    while (position_ < text_.size() && !in(kBraceScanStops, text_[position_])) ++position_;
    if (position_ >= text_.size()) fail_at(line_, "the text ends inside braces; is the file cut short?");
    const char c = text_[position_];
    if (c == '.' && begins_statement(stop)) break;
    if (c == '"') {
      scan_string();
    } else if (c != '/' || !skip_comment()) {
      depth += static_cast<int>(c == '{') - static_cast<int>(c == '}');
      if (c == '\n') ++line_;
      ++position_;
    }
  }
  advance();
  return depth;
}

void Lexer::fail_at(std::uint32_t line, std::string_view message) const {
  throw InputError("{}:{}: {}", origin_, line, message);
}

void Lexer::fail_expected(std::string_view what) const {
  if (at(Token::Kind::kEnd)) fail(fmt::format("expected {} but the text ends; is the file cut short?", what));
  fail(fmt::format("expected {} but found '{}'", what, next_.text.substr(0, 40)));
}

bool Lexer::begins_statement(std::string_view directive) const {
  if (directive.empty() || in(kNameBytes, text_[position_ - 1])) return false;
  if (!text_.substr(position_).starts_with(directive)) return false;
  const char before = byte(text_.find_last_not_of(" \t", position_ - 1));
  return std::string_view("\n;{}/").find(before) != std::string_view::npos;
}

bool Lexer::skip_comment() {
  const char second = byte(position_ + 1);
  if (second == '/') {
    position_ = std::min(text_.find('\n', position_), text_.size());
    return true;
  }
  if (second != '*') return false;
  const std::size_t end = text_.find("*/", position_ + 2);
  if (end == std::string_view::npos) fail_at(line_, "this comment is never closed");
  line_ += static_cast<std::uint32_t>(std::count(text_.begin() + position_, text_.begin() + end, '\n'));
  position_ = end + 2;
  return true;
}

void Lexer::skip_blanks() {
  while (true) {
    const char c = byte(position_);
    if (c == ' ' || (c >= '\t' && c <= '\r')) {
      if (c == '\n') ++line_;
      ++position_;
    } else if (c != '/' || !skip_comment()) {
      return;
    }
  }
}

void Lexer::scan_string() {
  for (++position_; byte(position_) != '"'; ++position_) {
    if (byte(position_) == '\\') ++position_;
    if (position_ >= text_.size() || text_[position_] == '\n') fail_at(line_, "this string is never closed");
  }
  ++position_;
}

void Lexer::scan_word() {
  const bool dotted = text_[position_++] != '.';
  while (true) {
    const char c = byte(position_);
    if (in(kNameBytes, c) || (c == '.' && dotted)) {
      ++position_;
    } else if (c == ':' && byte(position_ + 1) == ':') {
      position_ += 2;
    } else {
      return;
    }
  }
}

void Lexer::scan_number() {
  const std::size_t start = position_;
  while (in(kNameBytes, byte(position_)) || byte(position_) == '.') ++position_;
  const std::string_view digits = text_.substr(start, position_ - start);
  const bool open_exponent =
      (digits.back() == 'e' || digits.back() == 'E') && digits.find_first_not_of("0123456789.") == digits.size() - 1;
  if (!open_exponent || (byte(position_) != '+' && byte(position_) != '-')) return;
  ++position_;
  while (is_digit(byte(position_))) ++position_;
}

Token::Kind Lexer::scan_token() {
  if (position_ >= text_.size()) return Token::Kind::kEnd;
  const char c = text_[position_];
  const char second = byte(position_ + 1);
  if (is_digit(c) || (c == '.' && is_digit(second))) {
    scan_number();
    return Token::Kind::kNumber;
  }
  if (in(kNameBytes, c) || ((c == '%' || c == '.') && in(kNameBytes, second))) {
    scan_word();
    return c == '.' ? Token::Kind::kDirective : Token::Kind::kWord;
  }
  if (c == '"') {
    scan_string();
    return Token::Kind::kString;
  }
  if (c == '#') fail_at(line_, "a preprocessor line; run the file through the C preprocessor first");
  if (!in(kSymbolBytes, c)) {
    fail_at(line_, fmt::format("byte 0x{:02x} cannot stand in PTX; is this PTX text, and not a cubin or a fatbin?",
                               static_cast<unsigned char>(c)));
  }
  const bool doubled = second == c && (c == '<' || c == '>' || c == '&' || c == '|');
  const bool comparison = second == '=' && (c == '<' || c == '>' || c == '=' || c == '!');
  position_ += doubled || comparison ? 2 : 1;
  return Token::Kind::kSymbol;
}

void Lexer::advance() {
  skip_blanks();
  const std::size_t start = position_;
  next_.line = line_;
  next_.kind = scan_token();
  next_.text = text_.substr(start, position_ - start);
}

}  // namespace ptxtune::ptx
