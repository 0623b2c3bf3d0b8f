#include "failure/trial.hpp"
#include "support/schemas.hpp"

namespace ptxtune::test {
namespace {

using Weights = Trial;
using WeightsOnFake = FakeTrial;
using LongRuns = Trial;
using testing::DoubleNear;
using testing::Gt;

TEST_F(Weights, ASampleIsTheWeightedSumOfItsGroups) {
  const auto add_pair = [&](double of_short, double of_long) {
    const Launch longer = add("good", 1000 * kMicrosecond).launches[0];
    std::vector<Launch>& launches = plan.candidates.back().launches;
    launches[0].args[3] = ScalarArg{ElementType::kU32, Bits{200} * kMicrosecond};
    launches[0].weight = of_short;
    launches.push_back(longer);
    launches[1].weight = of_long;
  };
  add_pair(100, 2);
  add_pair(2, 100);
  const Outcome outcome = run();
  EXPECT_EQ(plan_violations(read_file(folder / "plan.json")), "");
  ASSERT_THAT(outcome.statuses(), Each("ok")) << outcome.err;
  EXPECT_THAT(outcome.median_ms(0), DoubleNear(22, 1.5));
  EXPECT_THAT(outcome.median_ms(1), DoubleNear(100.4, 3));
  EXPECT_THAT(run_ms_of(outcome[0]), DoubleNear(1.2, 0.05));
  EXPECT_EQ(outcome[0].kernel_launches, 2);
  EXPECT_THAT(outcome.leaders(), ElementsAre(0));
}

TEST_F(WeightsOnFake, OneGroupIsSampledAsIfItHadNoWeight) {
  add("good", 5 * kMicrosecond);
  add("also_good", 50 * kMicrosecond);
  plan.measure.timeout_s = 0.5;
  const Outcome plain = run();
  EXPECT_THAT(read_file(folder / "plan.json") + read_file(output), Not(HasSubstr("weight")));
  for (Candidate& candidate : plan.candidates) candidate.launches[0].weight = 1e6;
  const Outcome heavy = run();
  ASSERT_THAT(heavy.statuses(), Each("ok")) << heavy.err;
  EXPECT_THAT(heavy[0].batch, Gt(1));
  for (const std::size_t i : {0, 1}) {
    EXPECT_EQ(heavy[i].batch, plain[i].batch);
    EXPECT_EQ(heavy[i].times_ms.size(), plain[i].times_ms.size());
    EXPECT_EQ(heavy[i].stop_reason, plain[i].stop_reason);
    EXPECT_THAT(heavy.median_ms(i) / plain.median_ms(i), DoubleNear(1e6, 1e3));
  }
}

TEST_F(WeightsOnFake, AWeightMustBePositive) {
  add("good").launches[0].weight = 0;
  const Outcome outcome = run();
  EXPECT_EQ(outcome.status.code, 2);
  EXPECT_THAT(outcome.err, HasSubstr("weight must be from"));
}

TEST_F(LongRuns, ThousandsOfLaunchesNeverFillTheDriversQueue) {
  constexpr std::size_t kLaunches = 4000;
  buffer("out").len = buffer("in").len = 32;
  std::vector<float> sums(32);
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = static_cast<float>(kLaunches * i);
  expect_values(sums);
  plan.measure.repeats = 3;
  std::vector<Launch>& launches = add_feature("adds_to", {BufferArg{"out"}, BufferArg{"in"}}).launches;
  launches[0].grid = {1, 1, 1};
  launches[0].block = {32, 1, 1};
  launches.resize(kLaunches, launches[0]);
  launches[0].fills = {{"out", 0}};
  const Outcome outcome = run({}, {{"PTXTUNE_LOG", "debug"}});
  ASSERT_THAT(outcome.statuses(), ElementsAre("ok")) << outcome.err;
  EXPECT_EQ(outcome[0].kernel_launches, kLaunches);
  EXPECT_THAT(outcome.median_ms(0), Gt(kLaunches * 0.0005));
  // A busy host may break a hold now and then. A full queue would break five in a row.
  std::size_t broken = 0;
  for (std::size_t at = 0; (at = outcome.err.find("had to be broken", at + 1)) != std::string::npos;) ++broken;
  EXPECT_LT(broken, 5);
}

}  // namespace
}  // namespace ptxtune::test
