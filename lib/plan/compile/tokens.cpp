#include "compile/tokens.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace ptxtune::compile {
namespace {

bool is_word_part(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_'; }

std::size_t end_of(std::string_view text, std::string_view closing, std::size_t from) {
  const std::size_t at = text.find(closing, from);
  return at == text.npos ? text.size() : at + closing.size();
}

/// Of the comment or blank at the start; 0 when there is none. A line feed is none, unless a backslash escapes it.
std::size_t blank_length(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) return end_of(text, "*/", 2);
  if (text.starts_with("\\\n") || text.starts_with("\\\r\n")) return text.find('\n') + 1;
  return text[0] != '\n' && (text[0] <= ' ' || text[0] > '~') ? 1 : 0;
}

std::size_t token_length(std::string_view text) {
  if (const std::size_t open = text.starts_with("R\"") ? text.find('(') : text.npos; open != text.npos) {
    return end_of(text, ")" + std::string(text.substr(2, open - 2)) + '"', open);
  }
  std::size_t end = 1;
  if (text[0] == '"' || text[0] == '\'') {
    // One that is not closed, as in the message of an #error, ends with its line.
    while (end < text.size() && text[end] != text[0] && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
    return end < text.size() && text[end] == text[0] ? end + 1 : std::min(end, text.size());
  }
  if (!is_word_part(text[0])) return text.starts_with("::") ? 2 : 1;
  const auto continues = [&](char c) { return is_word_part(c) || (is_digit(text[0]) && (c == '.' || c == '\'')); };
  while (end < text.size() && continues(text[end])) ++end;
  return end;
}

/// Also as a pointer or a reference to one.
bool follows_scalar_type(const std::vector<Token>& tokens, std::size_t at) {
  while (at > 0 && (tokens[at - 1] == "*" || tokens[at - 1] == "&" || tokens[at - 1] == "__restrict__")) --at;
  return at > 0 && tokens[at - 1].is_word() && is_scalar_type(tokens[at - 1].text);
}

}  // namespace

bool Token::is_word() const { return is_word_part(text[0]) && !is_digit(text[0]) && !text.ends_with('"'); }

bool is_scalar_type(std::string_view word) {
  constexpr std::array kTypes{"int", "unsigned", "long", "short", "char", "bool", "auto", "float", "double", "uint"};
  return word.ends_with("_t") || std::ranges::find(kTypes, word) != kTypes.end();
}

std::vector<Token> tokens_of(std::string_view text, DirectiveNames names) {
  constexpr std::string_view kUnnamed = "#";
  std::vector<Token> tokens;
  std::string_view directive;
  for (bool line_start = true; !text.empty();) {
    if (const std::size_t blank = blank_length(text); blank > 0) {
      text.remove_prefix(blank);
      continue;
    }
    const std::string_view token = text.substr(0, token_length(text));
    text.remove_prefix(token.size());
    if (token == "\n") {
      directive = {};
    } else if ((line_start && token == kUnnamed) || directive == kUnnamed) {
      directive = token;
      if (names == DirectiveNames::kKept && token != kUnnamed) tokens.push_back({token, directive});
    } else {
      tokens.push_back({token, directive});
    }
    line_start = token == "\n";
  }
  return tokens;
}

void add_words(std::string_view text, Words& words) {
  for (auto at = text.begin(); at != text.end();) {
    const auto start = std::find_if(at, text.end(), is_word_part);
    at = std::find_if_not(start, text.end(), is_word_part);
    if (const std::string_view word(start, at); !word.empty() && !words.contains(word)) words.emplace(word);
  }
}

void NameUses::add(std::string_view text) {
  const std::vector<Token> tokens = tokens_of(text);
  int template_depth = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const Token before = i > 0 ? tokens[i - 1] : Token{";"};
    if (token == "<" && (template_depth > 0 || before == "template")) ++template_depth;
    if (token == ">" && template_depth > 0) --template_depth;
    if (token == ";" || token == "{") template_depth = 0;
    if (!token.is_word()) continue;
    if (!in_code.contains(token.text)) in_code.emplace(token.text);

    const bool opens_directive = token.directive.data() != before.directive.data();
    if (token.directive.starts_with("if") || token.directive.starts_with("elif") ||
        (opens_directive && (token.directive == "define" || token.directive == "undef"))) {
      tested.emplace(token.text);
    } else if (((before.is_word() && template_depth == 1) || follows_scalar_type(tokens, i)) && i + 1 < tokens.size() &&
               std::string_view("=,>);{").find(tokens[i + 1].text[0]) != std::string_view::npos) {
      declared.emplace(token.text);
    }
  }
}

}  // namespace ptxtune::compile
