#include "support/tuned_case.hpp"

namespace ptxtune::test {
namespace {

using TimingCases = TunedCase;

TEST_F(TimingCases, CopiesOfAKernelThatDrawsAllThePowerTie) {
  if (!on_real_gpu()) GTEST_SKIP() << "needs tensor cores";
  use("power-draw");
  ASSERT_THAT(tune(), Each(kOk));
  // The power cap flags every copy as throttled, so that excuses none.
  EXPECT_EQ(verdicts.ties.size(), verdicts.candidates.size() - 1) << run.out;
}

TEST_F(TimingCases, LinesThatAreToBeEvictedLastDoNotSurviveAColdCache) {
  use("sticky-l2");
  std::vector<std::string> flags;
  Environment machine;
  if (!on_real_gpu()) {
    flags = {"--set", "n=65536"};
    machine = {{"FAKE_CUDA_L2_MIB", "2"}};
    replace("grid = \"1056\"", "grid = 4");
    replace("1056 * 256", "4 * 256");
    append("repeats = 8");
  }
  ASSERT_THAT(tune(flags, machine), ElementsAre(kOk, kOk, kOk));
  EXPECT_EQ(verdicts.ties.size(), 2) << run.out;
  EXPECT_THAT(run.out, HasSubstr("evict its lines last"));
  if (on_real_gpu()) return;
  flags.emplace_back("--fresh");
  machine["FAKE_CUDA_FAIL"] = "cuCtxResetPersistingL2Cache=801";
  tune(flags, machine);
  EXPECT_THAT(at(1).flags, ElementsAre("warm_lines"));
}

TEST_F(TimingCases, ARateAboveThePeakIsPutDownToTheCache) {
  use("over-peak");
  // The fake GPU has 4 SMs and a real one's bandwidth.
  const Environment machine{{"FAKE_CUDA_TIME_SCALE", "0.001"}};
  if (!on_real_gpu()) replace("3145728", "65536");
  if (!on_real_gpu()) replace("8 * n", "800 * n");
  ASSERT_THAT(tune({}, machine), Each(kOk));
  EXPECT_THAT(run.out, AllOf(HasSubstr("sits in L2"), HasSubstr("--cache cold")));
  replace(on_real_gpu() ? "8 * n" : "800 * n", "n / 100");
  tune({}, machine);
  EXPECT_THAT(run.out, AllOf(HasSubstr("of peak memory bandwidth"), Not(HasSubstr("L2"))));
}

}  // namespace
}  // namespace ptxtune::test
