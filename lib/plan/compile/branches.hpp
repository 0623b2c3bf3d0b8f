#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "compile/tokens.hpp"

/// Which branches of `#if` are compiled, as far as that shows without the compiler.
namespace ptxtune::compile {

enum class Truth { kNo, kMaybe, kYes };

/// A macro that is in neither set, and that no toolkit or system defines, is taken to be undefined.
struct KnownMacros {
  Words defined;   ///< By the options.
  Words possible;  ///< By some file, or by a dimension.
};

/// Follows a file's directives.
class Branches {
 public:
  explicit Branches(const KnownMacros& macros) : macros_(macros) {}

  /// Any directive, with the tokens after its name.
  void follow(std::string_view directive, std::span<const Token> operands);
  /// Whether what comes next is compiled.
  [[nodiscard]] Truth is_live() const { return is_live_with({}); }
  /// True outside every `#if` but an include guard.
  [[nodiscard]] bool is_unconditional() const;
  /// is_live(), were this a macro too.
  [[nodiscard]] Truth is_live_with(std::string_view macro) const;

 private:
  struct Condition {
    std::string_view directive;
    std::span<const Token> operands;
  };
  /// Those of one `#if` so far.
  using Chain = std::vector<Condition>;

  const KnownMacros& macros_;
  std::vector<Chain> open_;
};

}  // namespace ptxtune::compile
