#include "workloads/resident/rules/lexer.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"
#include "workloads/resident/rules/hints.hpp"

namespace ptxtune::resident::rules {
namespace {

/// In a file, the C preprocessor joins a line that ends in a backslash with the next.
std::size_t comment_line_length(std::string_view rest, Dialect dialect) {
  std::size_t end = rest.find('\n');
  while (dialect == Dialect::kSouffle && end != std::string_view::npos &&
         (rest.substr(0, end).ends_with('\\') || rest.substr(0, end).ends_with("\\\r")))
    end = rest.find('\n', end + 1);
  return std::min(end, rest.size());
}

}  // namespace

Lexer::Lexer(const spec::Node& text) : string_place_(text.place), text_(text.string()) { advance(); }

Lexer::Lexer(std::shared_ptr<const SourceText> file) : file_(std::move(file)), text_(file_->text) { advance(); }

Place Lexer::here() const { return file_ ? Place(file_, line_, column_) : string_place_.inside(text_, position_); }

Lexer Lexer::ahead() const {
  Lexer next = *this;
  next.advance();
  return next;
}

bool Lexer::at_name() const { return at_word() && !is_digit(token_[0]); }

void Lexer::advance() {
  next_token();
  while (file_ && (text_.substr(position_).starts_with("@[") || text_.substr(position_).starts_with("@![")))
    skip_annotation();
}

bool Lexer::accept(std::string_view token) {
  if (token_ != token) return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view token) {
  if (!accept(token)) unexpected(fmt::format("'{}'", token));
}

std::string Lexer::take_string() {
  constexpr std::string_view kEscapes = R"("'\abfnrtv)";
  constexpr std::string_view kEscaped = "\"'\\\a\b\f\n\r\t\v";
  if (!at_string()) unexpected("a string in double quotes");
  std::string text;
  for (std::size_t at = 1; at + 1 < token_.size(); ++at) {
    if (token_[at] != '\\') {
      text += token_[at];
    } else if (const std::size_t escape = kEscapes.find(token_[++at]); escape != std::string_view::npos) {
      text += kEscaped[escape];
    } else {
      here().fail(R"(this string has the unknown escape \{}; write \\ for a backslash)", excerpt(token_.substr(at, 1)));
    }
  }
  advance();
  return text;
}

void Lexer::unexpected(std::string_view wanted) const {
  if (token_.empty()) here().fail("expected {}, but the {} here", wanted, file_ ? "file ends" : "rules end");
  here().fail("expected {}, not '{}'{}", wanted, excerpt(token_), hint_for(token_, dialect()));
}

bool Lexer::is_in_word(char c) const {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c == '?' && file_);
}

std::string_view Lexer::word_at(std::string_view text) const {
  return text.substr(0, std::ranges::find_if_not(text, [this](char c) { return is_in_word(c); }) - text.begin());
}

std::size_t Lexer::string_length(std::string_view rest) const {
  for (std::size_t at = 1; at < rest.size() && rest[at] != '\n'; at += rest[at] == '\\' ? 2 : 1) {
    if (rest[at] == '"') return at + 1;
  }
  here().fail("this string has no closing \" on its line");
}

/// Of the blank or the comment that `rest` starts with, or 0.
std::size_t Lexer::blank_length(std::string_view rest) const {
  if (rest.empty()) return 0;
  if (rest.starts_with("/*")) {
    const std::size_t end = rest.find("*/", 2);
    if (end == std::string_view::npos) here().fail("this comment has no */");
    return end + 2;
  }
  if (rest.starts_with("//") || (!file_ && (rest[0] == '%' || rest[0] == '#'))) {
    refuse_unless_comment(rest);
    return comment_line_length(rest, dialect());
  }
  return std::isspace(static_cast<unsigned char>(rest[0])) != 0 ? 1 : 0;
}

/// Other Datalogs read % and # in other ways. `token_` is still the one before.
void Lexer::refuse_unless_comment(std::string_view rest) const {
  if (rest[0] == '%' && at_word())
    here().fail("'%' after a value could be a remainder, and there is no arithmetic; start a comment here with //");
  if (rest.starts_with("%*")) here().fail("'%*' could open a comment of several lines; write /* and */, or //");
  if (rest[0] != '#') return;
  const std::string_view after = rest.substr(std::min(rest.find_first_not_of(" \t", 1), rest.size()));
  const std::string_view word = word_at(after);
  constexpr std::array<std::string_view, 12> kDirectives = {"include", "define", "undef", "if",     "ifdef", "ifndef",
                                                            "elif",    "else",   "endif", "pragma", "error", "line"};
  const bool is_attached = !word.empty() && after.size() + 1 == rest.size();
  if (is_attached || std::ranges::count(kDirectives, word) > 0)
    here().fail("'#{}' could be a directive, and those are not supported; start a comment with //", excerpt(word));
}

void Lexer::pass(std::size_t bytes) {
  for (const char byte : text_.substr(position_, bytes)) {
    line_ += byte == '\n' ? 1 : 0;
    column_ = byte == '\n' ? 1 : column_ + (starts_character(byte) ? 1 : 0);
  }
  position_ += bytes;
}

void Lexer::next_token() {
  pass(token_.size());
  while (const std::size_t blank = blank_length(text_.substr(position_))) pass(blank);
  const std::string_view rest = text_.substr(position_);
  token_ = file_ && rest.starts_with('"') ? rest.substr(0, string_length(rest)) : word_at(rest);
  const std::string_view after = rest.substr(token_.size());
  if (file_ && at_word() && !at_name() && after.size() > 1 && after[0] == '.' && is_digit(after[1]))
    here().fail("floats are not supported; values are whole numbers and symbols");
  if (!token_.empty() || rest.empty()) return;
  if ((static_cast<unsigned char>(rest[0]) & 0x80U) != 0)
    here().fail("only ASCII may stand outside {}", file_ ? "comments and strings" : "a rule's comments");
  constexpr std::array<std::string_view, 5> kPairs = {":-", "==", "!=", "<=", ">="};
  const bool is_pair = std::ranges::count(kPairs, rest.substr(0, 2)) > 0 || (file_ && rest.starts_with("<:"));
  token_ = rest.substr(0, is_pair ? 2 : 1);
}

/// "@[...]" documents what follows it.
void Lexer::skip_annotation() {
  const Place start = here();
  while (token_ != "[") next_token();
  for (int depth = 1; depth > 0;) {
    next_token();
    if (token_.empty()) start.fail("this annotation has no ]");
    if (token_ == "[") ++depth;
    if (token_ == "]") --depth;
  }
  next_token();
}

}  // namespace ptxtune::resident::rules
