#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "small_spec.hpp"

namespace ptxtune::spec {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The problems of kSmallSpec with these lines under [problem].
std::vector<std::string> problems_of(const std::string& lines, const std::vector<std::string>& assignments = {}) {
  std::vector<std::string> texts;
  for (const PlannedProblem& one : sweep_plan_of(SmallSpec("n = 64", lines).all_settled(assignments)).problems)
    texts.push_back(config_text(one.problem));
  return texts;
}

TEST(Problems, ListsGiveTheirProductWithTheLastChangingFastest) {
  EXPECT_THAT(problems_of("n = [64, 32]\nm = { from = 1, to = 2, times = 2 }"),
              ElementsAre("m=1 n=64", "m=2 n=64", "m=1 n=32", "m=2 n=32"));
}

TEST(Problems, AnExpressionFollowsTheSweptConstant) {
  EXPECT_THAT(problems_of("m = 1\nn = \"32 * m\"", {"m=2,4"}), ElementsAre("m=2 n=64", "m=4 n=128"));
}

TEST(Problems, SetMakesASweepOrEndsOne) {
  EXPECT_THAT(problems_of("n = 64", {"n=[32, 96]"}), ElementsAre("n=32", "n=96"));
  EXPECT_THAT(problems_of("n = [32, 64]", {"n=96"}), ElementsAre("n=96"));
}

TEST(Problems, TablesReplaceTheSharedValuesAndCountOnce) {
  EXPECT_THAT(problems_of("n = 64\nm = 1\n[[problems]]\nm = 2\n[[problems]]\nn = 32\n[[problems]]\nm = 2\nweight = 3"),
              ElementsAre("m=2 n=64", "m=1 n=32"));
}

TEST(Problems, AFloatIsOneValueThatSetReplaces) {
  EXPECT_THAT(problems_of("n = [64, 32]\neps = 0.5", {"eps=1e-3"}), ElementsAre("eps=0.001 n=64", "eps=0.001 n=32"));
  EXPECT_THAT(test::input_error_of([] { return problems_of("n = 64\neps = 0.5", {"eps=1,2"}); }),
              HasSubstr("takes one float"));
}

TEST(Problems, AStatedRangeOutlastsOtherTunedValues) {
  const SmallSpec spec("n = 64", "n = { tuned = [64, 96], range = [16, 4096] }\nm = [1, 2]\nk = 5");
  const auto range_of = [&](const std::vector<std::string>& assignments) {
    const std::vector<ProbedRange> ranges = std::get<KernelSpec>(spec.settled(assignments).spec.subject).freedom.ranges;
    EXPECT_EQ(ranges.size(), 2);
    return std::pair(ranges.back().from, ranges.back().to);
  };
  EXPECT_EQ(range_of({}), (std::pair<std::int64_t, std::int64_t>(16, 4096)));
  EXPECT_EQ(range_of({"n=8192"}), (std::pair<std::int64_t, std::int64_t>(16, 8192)));
}

TEST(Problems, AWordIsAString) {
  EXPECT_THAT(problems_of("n = 64\nt = \"f32\"", {"t=f16,bf16"}), ElementsAre("n=64 t=f16", "n=64 t=bf16"));
}

TEST(Problems, MistakesNameTheirCause) {
  const auto error = [](const std::string& lines, const std::vector<std::string>& assignments = {}) {
    return test::input_error_of([&] { return problems_of(lines, assignments); });
  };
  EXPECT_THAT(error("n = 64", {"n=1,000"}), HasSubstr("a comma separates the values of a sweep"));
  EXPECT_THAT(error("n = [64, \"f16\"]"), HasSubstr("mixes strings and integers"));
  EXPECT_THAT(error("n = []"), HasSubstr("needs at least one value"));
  EXPECT_THAT(error("n = 64\n[[problems]]\nm = 1\n[[problems]]\nn = 32"), HasSubstr("this problem lacks 'm'"));
  EXPECT_THAT(error("[[problems]]\nn = 32\nweight = 0"), HasSubstr("'weight' takes a number above 0"));
  EXPECT_THAT(error("n = { from = 1, to = 513, step = 1 }"), HasSubstr("limit of 512"));
}

}  // namespace
}  // namespace ptxtune::spec
