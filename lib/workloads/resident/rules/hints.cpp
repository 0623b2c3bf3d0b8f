#include "workloads/resident/rules/hints.hpp"

#include <array>

#include "base/text.hpp"

namespace ptxtune::resident::rules {
namespace {

struct Hint {
  std::string_view tokens;  ///< Between spaces.
  std::string_view text;
};

constexpr std::array kSpecHints{
    Hint{" \\ ~ ", "; negate an atom with !"},
    Hint{" | ", "; put ; between alternatives"},
    Hint{" \" ' ", "; values are unsigned integers, so give each string a number"},
    Hint{" + - * / ", "; values are unsigned integers, and there is no arithmetic"},
    Hint{" : { ", "; aggregates and type annotations are not supported"},
    Hint{" . ", "; directives are not supported, so declare relations under [workload.relations]"},
    Hint{" ? ", "; name the results in heads instead of asking a query"}};

constexpr std::array kSouffleHints{
    Hint{" + - * / % ^ band bor bxor bshl bshr bshru land lor lxor ", "; arithmetic is not supported"},
    Hint{" [ ", "; records are not supported"},
    Hint{" $ ", "; algebraic data types and the counter $ are not supported"},
    Hint{" @ ", "; user-defined functors and aggregates are not supported"},
    Hint{" . ", "; a name with a dot belongs to a component, and components are not supported"},
    Hint{" # ", "; the preprocessor's lines are not supported here, so run it first, as in cpp -P"},
    Hint{" ' ", "; a symbol stands in double quotes"}};

constexpr std::array kReservedWords{
    Hint{" count sum min max mean ", "aggregates and functors are not supported"},
    Hint{" bnot lnot ", "arithmetic is not supported"},
    Hint{" cat ord range strlen substr to_float to_number to_string to_unsigned autoinc recursive_iteration_cnt ",
         "functors are not supported"},
    Hint{" match contains ", "tests of a symbol's text are not supported"},
    Hint{" as ", "casts are not supported"},
    Hint{" nil ", "records are not supported"},
    Hint{" __FILE__ __LINE__ __INCL__ __DATE__ __TIME__ __COUNTER__ __SOUFFLE__ RAM_DOMAIN_SIZE ",
         "macros are not supported; write the value"}};

template <std::size_t kCount>
std::string_view look_up(const std::array<Hint, kCount>& hints, std::string_view token) {
  const std::string spaced = fmt::format(" {} ", token);
  for (const Hint& hint : hints) {
    if (hint.tokens.find(spaced) != std::string_view::npos) return hint.text;
  }
  return "";
}

}  // namespace

std::string_view hint_for(std::string_view token, Dialect dialect) {
  return dialect == Dialect::kSpec ? look_up(kSpecHints, token) : look_up(kSouffleHints, token);
}

void refuse_reserved_word(const Lexer& lexer) {
  if (lexer.dialect() != Dialect::kSouffle) return;
  if (const std::string_view cause = look_up(kReservedWords, lexer.token()); !cause.empty())
    lexer.here().fail("'{}': {}", lexer.token(), cause);
}

}  // namespace ptxtune::resident::rules
