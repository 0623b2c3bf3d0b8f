#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/error.hpp"
#include "expr/expression.hpp"
#include "expr/lists.hpp"
#include "support/properties.hpp"

namespace ptxtune::expr {
namespace {

std::optional<std::int64_t> value_or_fault(std::string_view text, std::int64_t a, std::int64_t b) {
  try {
    return evaluate(text, Constants{{"a", a}, {"b", b}});
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<std::int64_t> narrowed(__int128_t wide) {
  return wide < INT64_MIN || wide > INT64_MAX ? std::nullopt : std::optional(static_cast<std::int64_t>(wide));
}

TEST(ExpressionProperties, ArithmeticIsExactOrAnError) {
  test::expect_property(
      [](std::int64_t a, std::int64_t b) {
        RC_ASSERT(value_or_fault("a + b", a, b) == narrowed(__int128_t{a} + b));
        RC_ASSERT(value_or_fault("a - b", a, b) == narrowed(__int128_t{a} - b));
        RC_ASSERT(value_or_fault("a * b", a, b) == narrowed(__int128_t{a} * b));
      },
      300);
}

TEST(ExpressionProperties, DivisionRoundsDownAndTheRestTakesTheDivisorsSign) {
  test::expect_property(
      [](std::int32_t a, std::int16_t b) {
        RC_PRE(b != 0);
        RC_ASSERT(value_or_fault("a / b * b + a % b == a", a, b) == 1);
        RC_ASSERT(value_or_fault("0 <= a % b < b or b < a % b <= 0", a, b) == 1);
        RC_ASSERT(value_or_fault("ceil_div(a, b) == -(-a / b)", a, b) == 1);
      },
      300);
}

TEST(ExpressionProperties, AnyTextGivesAValueOrAnInputError) {
  const std::vector<std::string> pieces{"1",  "0",   "a",     "-",    "+",    "*",      "/",          "//",
                                        "**", "%",   "(",     ")",    "[",    "]",      ",",          "<",
                                        "==", "'s'", " and ", " or ", "not ", " if ",   ".",          "e",
                                        "\\", "\"",  "\xff",  " in ", "min(", "range(", " for a in ", " else "};
  test::expect_property(
      [&] {
        std::string text;
        for (int count = *rc::gen::inRange(1, 10); count > 0; --count) text += *rc::gen::elementOf(pieces);
        value_or_fault(text, 3, 0);
        try {
          evaluate_list("[" + text + "]");
        } catch (const InputError& error) {
          RC_ASSERT(std::string_view(error.what()).find("at column") != std::string_view::npos);
        }
      },
      2000);
}

}  // namespace
}  // namespace ptxtune::expr
