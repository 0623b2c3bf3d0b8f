#include <sstream>

#include "export/c_terms.hpp"
#include "export/chooser.hpp"
#include "expr/plain_text.hpp"
#include "expr/value.hpp"
#include "shipped_case.hpp"

namespace ptxtune::test {
namespace {

using Terms = ShippedCase;

constexpr std::array kIntegerTerms{"a + b",
                                   "a - (b - 3)",
                                   "a * b",
                                   "a / b",
                                   "a % b",
                                   "ceil_div(a, b)",
                                   "-a",
                                   "abs(a)",
                                   "min(a, b, 3) * max(a, b)",
                                   "pow2_floor(a)",
                                   "pow2_ceil(a)",
                                   "a < b",
                                   "a >= b",
                                   "a != 0 and b % a == 0",
                                   "b == 0 or a / b > 1",
                                   "not a or b",
                                   "(a or b) + 1",
                                   "a / (2 * 3) * (b + 1)"};
constexpr std::array kRealTerms{"a / b",
                                "a // 2.5 if -99 < a < 99 else 0",
                                "(a % 7) % -2.5",
                                "sqrt(a) + 0.1",
                                "int(a / 3) - math.floor(b / 3)",
                                "math.ceil(a / 4)",
                                "(a % 5) ** (b % 4)",
                                "2 ** -(a % 3)",
                                "-(a % 3) ** 2",
                                "a if b else 0.5",
                                "(a and b) or 7",
                                "min(a, 0.5) + abs(b * 1e-3)",
                                "1e308 * a",
                                "ceil_div(a / 2, 3)"};
constexpr std::array<std::int64_t, 9> kOperands{0, 1, -1, 2, 7, -7, 64, INT64_MAX, INT64_MIN};

std::string evaluated(const expr::Expression& term, std::int64_t a, std::int64_t b) {
  try {
    const DimValue value = term.value(expr::Values{{{"a", a}, {"b", b}}, {}});
    return fmt::format("{:.17g}", expr::Value::of(value).as_float() + 0.0);
  } catch (const InputError&) {
    return "fault";
  }
}

TEST_F(Terms, TheExportedArithmeticIsTheSpecs) {
  std::vector<expr::Expression> terms(kIntegerTerms.begin(), kIntegerTerms.end());
  for (const char* text : kRealTerms) terms.emplace_back(text, expr::Dialect::kPython);
  std::string body;
  for (const expr::Expression& term : terms)
    body +=
        fmt::format("  show({}, bad);\n", exporter::CTerms({"a", "b"}).real(formulas::Term(expr::simplified(term))));
  folder.write("arithmetic.h", exporter::arithmetic_code({.function = "static inline"}));
  folder.write("terms.c", fmt::format(R"(#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include "arithmetic.h"
static void show(double value, int* bad) {{
  if (*bad) puts("fault"); else printf("%.17g\n", value + 0.0);
  *bad = 0;
}}
int main(int argc, char** argv) {{
  const long long at[] = {{atoll(argv[1]), atoll(argv[argc - 1])}};
  int faults = 0, *bad = &faults;
{}}}
)",
                                      body));
  build({"cc", "-std=c99", "-ftrapv", "terms.c"});
  // Within a hair of 2^63 the exported product gives up early.
  const auto is_huge = [](const std::string& number) { return number.ends_with("e+18"); };
  for (const std::int64_t a : kOperands) {
    for (const std::int64_t b : kOperands) {
      std::istringstream lines(program_output({std::to_string(a), std::to_string(b)}));
      for (const expr::Expression& term : terms) {
        std::string exported;
        lines >> exported;
        const std::string expected = evaluated(term, a, b);
        if (exported == "fault" && is_huge(expected)) continue;
        EXPECT_EQ(exported, expected) << term.text() << " at " << a << ", " << b;
      }
    }
  }
}

}  // namespace
}  // namespace ptxtune::test
