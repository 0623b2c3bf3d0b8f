#include "failure/trial.hpp"

namespace ptxtune::test {
namespace {

using testing::DoubleNear;

class CountersOnFake : public FakeTrial {
 protected:
  void SetUp() override {
    FakeTrial::SetUp();
    if (!fs::exists(PTXTUNE_FAKE_CUPTI)) GTEST_SKIP() << "the toolkit has no CUPTI headers";
  }

  Outcome count(Environment environment = {}) {
    environment.insert({{"PTXTUNE_CUPTI", PTXTUNE_FAKE_CUPTI},
                        {"FAKE_CUDA_COUNTERS",
                         "good:gpu__dram=90,good:dram__bytes=1e6,good:sm__throughput=10,good:sm__warps=80,"
                         "also_good:sm__throughput=70,also_good:sm__pipe_tensor=50,also_good:dram__bytes=1000"}});
    return run({"--counters"}, environment);
  }

  static double counter(const Verdict& verdict, std::string_view name) {
    return metric_of(verdict, name).value().value;
  }
};

TEST_F(CountersOnFake, OnlyTheWinnerAndTheStartAreCountedAndNoTimeChanges) {
  plan.start = add("good", 300 * kMicrosecond).id;
  add("also_good", 100 * kMicrosecond);
  add("good", 200 * kMicrosecond);
  const Outcome plain = run();
  const Outcome outcome = count();
  ASSERT_THAT(outcome.leaders(), ElementsAre(1)) << outcome.err;
  EXPECT_EQ(counter(outcome[0], counters::kDram), 90);
  EXPECT_EQ(counter(outcome[0], counters::kOccupancy), 80);
  EXPECT_EQ(counter(outcome[1], counters::kMath), 50);
  EXPECT_EQ(counter(outcome[1], counters::kDramBytes), 1000);
  EXPECT_THAT(metric_names(outcome[2]), ElementsAre("time_ms"));
  EXPECT_EQ(outcome[1].times_ms, plain[1].times_ms);
  EXPECT_THAT(run_ptxtune({"report", output}).out,
              AllOf(HasSubstr("by the SMs, at 70% of the peak: at most 1.43× is left"),
                    HasSubstr("it was bound by DRAM; DRAM traffic 1.000 MB → 1.000 kB")));
}

TEST_F(CountersOnFake, LaunchesCountByTheirTimesAndWeights) {
  const Launch longer = add("also_good", 300 * kMicrosecond).launches[0];
  plan.candidates.clear();
  std::vector<Launch>& launches = add("good", 100 * kMicrosecond).launches;
  launches[0].weight = 3;
  launches.push_back(longer);
  const Outcome outcome = count();
  EXPECT_THAT(counter(outcome[0], counters::kDram), DoubleNear(45, 1));
  EXPECT_THAT(counter(outcome[0], counters::kLimit), DoubleNear(80, 1));
  EXPECT_EQ(counter(outcome[0], counters::kDramBytes), 3'001'000);
  EXPECT_THAT(run_ptxtune({"report", output}).out, HasSubstr("by a different unit in each launch"));
}

TEST_F(CountersOnFake, ManyLaunchesAreCountedTogether) {
  std::vector<Launch>& launches = add("good").launches;
  launches.resize(300, launches[0]);
  plan.measure.repeats = 3;
  const Outcome outcome = count();
  EXPECT_EQ(counter(outcome[0], counters::kDramBytes), 300e6) << outcome.err;
}

TEST_F(CountersOnFake, WhatTheChipLacksIsLeftOut) {
  add("good");
  const Outcome outcome = count({{"FAKE_CUDA_CUPTI_LACKS", "dram"}});
  EXPECT_FALSE(metric_of(outcome[0], counters::kDram));
  EXPECT_EQ(counter(outcome[0], counters::kLimit), 10);
}

TEST_F(CountersOnFake, WhateverStandsInTheWayTheWinnerStaysAndOneMessageNamesTheFix) {
  plan.start = add("good", 20 * kMicrosecond).id;
  add("also_good", 10 * kMicrosecond);
  const std::vector<std::pair<Environment, const char*>> obstacles{
      {{{"PTXTUNE_CUPTI", folder / "nowhere"}}, "pip install nvidia-cuda-cupti"},
      {{{"FAKE_CUDA_CUPTI_REFUSAL", "35"}}, "NVreg_RestrictProfilingToAdminUsers=0"},
      {{{"FAKE_CUDA_CUPTI_REFUSAL", "26"}}, "dcgmi profile --pause"},
      {{{"FAKE_CUDA_CUPTI_CRASH", "cuptiRangeProfilerStop"}}, "under the profiler, the worker died"}};
  for (const auto& [machine, fix] : obstacles) {
    const Outcome outcome = count(machine);
    EXPECT_EQ(outcome.status.code, 0);
    EXPECT_THAT(outcome.leaders(), ElementsAre(1));
    EXPECT_THAT(outcome.statuses(), Each("ok"));
    EXPECT_THAT(outcome.verdicts.notes, ElementsAre(HasSubstr(fix)));
    EXPECT_EQ(outcome.err.find(fix), outcome.err.rfind(fix));
  }
}

}  // namespace
}  // namespace ptxtune::test
