#include "expr/expression.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "expr/lists.hpp"
#include "support/programs.hpp"

namespace ptxtune::expr {
namespace {

using test::input_error_of;
using testing::AllOf;
using testing::HasSubstr;

std::int64_t spec_value(std::string_view text) {
  return evaluate(
      text, {{"n", 1000}},
      {{"BLOCK", std::int64_t{128}}, {"MODE", std::string("scan")}, {"FAST", true}, {"ZERO", std::int64_t{0}}});
}

std::string spec_error(const std::string& text) {
  return input_error_of([&] { spec_value(text); });
}

DimValue python_value(std::string_view text) {
  return Expression(text, Dialect::kPython).value([](std::string_view) { return std::nullopt; });
}

std::string list_text(std::string_view text) {
  std::string joined;
  for (const DimValue& value : evaluate_list(text)) joined += (joined.empty() ? "" : " ") + to_string(value);
  return joined;
}

TEST(Expression, ComputesIntegers) {
  const std::vector<std::pair<std::string, std::int64_t>> cases{{"1 + 2 * 3", 7},
                                                                {"(1 + 2) * 3", 9},
                                                                {"10 - 3 - 2", 5},
                                                                {"7 / 2", 3},
                                                                {"-7 / 2", -4},
                                                                {"7 / -2", -4},
                                                                {"-7 % 3", 2},
                                                                {"7 % -3", -2},
                                                                {"ceil_div(n, BLOCK)", 8},
                                                                {"ceil_div(-7, 2)", -3},
                                                                {"ceil_div(8, 2)", 4},
                                                                {"min(3, n, 2)", 2},
                                                                {"max(3, n)", 1000},
                                                                {"pow2_floor(n)", 512},
                                                                {"pow2_ceil(n)", 1024},
                                                                {"pow2_ceil(64)", 64},
                                                                {"0x10 + 1_000", 1016},
                                                                {"-2 ** 2", -4},
                                                                {"2 ** 3 ** 2", 512},
                                                                {"abs(-4)", 4},
                                                                {"FAST + FAST", 2},
                                                                {"5 and 7", 1},
                                                                {"0 or 7", 1},
                                                                {"not 1 == 2", 1},
                                                                {"1 or 0 and 0", 1},
                                                                {"3 > 2 > 1", 1},
                                                                {"1 < 3 < 2", 0},
                                                                {"MODE == 'scan'", 1},
                                                                {"MODE != \"scan\"", 0},
                                                                {"MODE == 3", 0},
                                                                {"FAST == true", 1},
                                                                {"4 if FAST else 8", 4},
                                                                {"BLOCK in (64, 128)", 1},
                                                                {"MODE not in ['scan']", 0},
                                                                {"9223372036854775807 - 1", INT64_MAX - 1}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(spec_value(text), expected) << text;
}

TEST(Expression, AGuardKeepsAFaultFromMattering) {
  EXPECT_EQ(spec_value("ZERO == 0 or n / ZERO > 1"), 1);
  EXPECT_EQ(spec_value("ZERO != 0 and n / ZERO > 1"), 0);
  EXPECT_EQ(spec_value("n / ZERO if ZERO else 5"), 5);
  EXPECT_THAT(spec_error("n / ZERO > 1 or true"), HasSubstr("division by zero"));
}

TEST(Expression, ErrorsGiveTheCauseAndTheColumn) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"n % ZERO", "division by zero at column 3 of \"n % ZERO\""},
      {"ceil_div(1, 0)", "division by zero at column 1"},
      {"9223372036854775807 + 1", "overflow at column 21"},
      {"-9223372036854775807 - 2", "overflow"},
      {"4294967296 * 4294967296", "overflow"},
      {"(-9223372036854775807 - 1) / -1", "overflow"},
      {"-(-9223372036854775807 - 1)", "overflow"},
      {"2 ** 63", "overflow"},
      {"pow2_ceil(9223372036854775807)", "overflow"},
      {"99999999999999999999", "overflow in the number"},
      {"2 * BLOCKS", "unknown name 'BLOCKS' at column 5 of \"2 * BLOCKS\"; did you mean 'BLOCK'?"},
      {"ceildiv(1, 2)", "did you mean 'ceil_div'?"},
      {"cdiv(1, 2)", "; use one of: min, max, abs, ceil_div, pow2_floor, pow2_ceil"},
      {"min(1)", "too few arguments"},
      {"1 && 1", "write 'and'"},
      {"n = 1", "write '=='"},
      {"1.5 * n", "'1.5' is not an integer"},
      {"MODE + 1", "a string where a number is needed at column 6"},
      {"MODE", "'scan' where an integer is needed"},
      {"(1 + 2", "expected ')' but found the end at column 7"},
      {"1 2", "expected an operator but found '2'"},
      {"", "expected a value"},
      {"'open", "not closed"}};
  for (const auto& [text, expected] : cases) EXPECT_THAT(spec_error(text), HasSubstr(expected)) << text;
}

TEST(Expression, RefusesWhatPassesItsLimits) {
  EXPECT_EQ(spec_value(std::string(kMaxDepth, '(') + "1" + std::string(kMaxDepth, ')')), 1);
  EXPECT_THAT(spec_error(std::string(10'000, '(')), HasSubstr("nesting deeper than 200"));
  EXPECT_THAT(spec_error(std::string(10'000, '-') + "1"), HasSubstr("nesting deeper than 200"));
  EXPECT_THAT(spec_error(std::string(kMaxLength + 1, ' ')),
              AllOf(HasSubstr("more than 65536 characters"), testing::SizeIs(testing::Lt(300U))));
  std::string long_sum = "0";
  for (int i = 0; i < 20'000; ++i) long_sum += "+1";
  EXPECT_EQ(spec_value(long_sum), 20'000);
}

TEST(Expression, NamesMayHoldDots) {
  const Expression expression("status.code + rows.0 * status.code");
  EXPECT_THAT(expression.names(), testing::ElementsAre("status.code", "rows.0"));
  EXPECT_EQ(expression.integer({{"status.code", 2}, {"rows.0", 5}}), 12);
}

TEST(PythonDialect, FollowsPythonsArithmetic) {
  const std::vector<std::pair<std::string, DimValue>> cases{{"7 / 2", 3.5},
                                                            {"6 / 2", 3.0},
                                                            {"-7 // 2", std::int64_t{-4}},
                                                            {"7.5 // 2", 3.0},
                                                            {"32 % (64 / 128)", 0.0},
                                                            {"-1 % 2.5", 1.5},
                                                            {"2 ** -1", 0.5},
                                                            {"1e3", 1000.0},
                                                            {"0 or 7", std::int64_t{7}},
                                                            {"int(-2.7)", std::int64_t{-2}},
                                                            {"math.ceil(7 / 2)", std::int64_t{4}},
                                                            {"8 <= 4 * 4 <= 512", true},
                                                            {"1 == 1.0 == True", true}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(python_value(text), expected) << text;
  EXPECT_EQ(Expression("4096 / 16", Dialect::kPython).integer(Constants{}), 256);
  EXPECT_THROW((void)Expression("7 / 2", Dialect::kPython).integer(Constants{}), InputError);
}

TEST(PythonDialect, BuildsLists) {
  EXPECT_EQ(list_text("[1, 2] + list(range(32, 96+1, 32))"), "1 2 32 64 96");
  EXPECT_EQ(list_text("[2**i for i in range(0, 4)]"), "1 2 4 8");
  EXPECT_EQ(list_text("[i for i in range(7) if i % 3 == 0]"), "0 3 6");
  EXPECT_EQ(list_text("range(5, 0, -2)"), "5 3 1");
  EXPECT_EQ(list_text("['a', True, 0.5, -1,]"), "a true 0.5 -1");
  EXPECT_EQ(
      evaluate_over_lists("(Size[0] + max(w) - 1) * Size[-1] + len(w)",
                          {{"Size", {std::int64_t{10}, std::int64_t{2}}}, {"w", {std::int64_t{3}, std::int64_t{5}}}}),
      DimValue(std::int64_t{30}));
}

TEST(PythonDialect, RefusesTheRestByName) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"__import__('os').system('true')", "unsupported function '__import__'"},
      {"[open('x')]", "unsupported function 'open'"},
      {"lambda p: p", "unsupported keyword 'lambda'"},
      {"[1 << 2]", "unsupported operator '<<'"},
      {"[i for i in range(2) for j in range(2)]", "found 'for'"},
      {"range(10**12)", "more than 1000000 values"},
      {"range(1, 5, 0)", "step 0"},
      {"[1][1]", "index 1 into a list of 1"},
      {"[x]", "unknown name 'x'"},
      {"4", "where a list is needed"}};
  for (const auto& entry : cases)
    EXPECT_THAT(input_error_of([&] { evaluate_list(entry.first); }), HasSubstr(entry.second)) << entry.first;
}

}  // namespace
}  // namespace ptxtune::expr
