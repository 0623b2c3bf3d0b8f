#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

/// C++ as tokens, without preprocessing it: every branch of an `#if` counts.
namespace ptxtune::compile {

/// A word, a number, a quoted literal, "::" or one other character. It points into the text.
struct Token {
  std::string_view text;
  std::string_view directive;  ///< "define" for the tokens that follow `#define` on its line; else empty.

  [[nodiscard]] bool is_word() const;
  bool operator==(std::string_view spelling) const { return text == spelling; }
};

/// A name that is kept is the first token of its directive.
enum class DirectiveNames { kDropped, kKept };

/// Without comments, and without the `#` of each directive.
std::vector<Token> tokens_of(std::string_view text, DirectiveNames names = DirectiveNames::kDropped);

/// True for "int", "size_t" and the like.
bool is_scalar_type(std::string_view word);

using Words = std::set<std::string, std::less<>>;

/// Adds every identifier, also those in comments and strings.
void add_words(std::string_view text, Words& words);

/// How a source uses names, as far as that shows whether they can be macros.
struct NameUses {
  Words in_code;   ///< Outside comments and strings.
  Words declared;  ///< As a template parameter or a scalar variable, which a macro of that name would break.
  Words tested;    ///< By `#if` and its kin, or set by `#define` or `#undef`.

  void add(std::string_view text);
};

}  // namespace ptxtune::compile
