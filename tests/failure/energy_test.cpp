#include "failure/trial.hpp"
#include "formats/results.hpp"

namespace ptxtune::test {
namespace {

using Energy = Trial;
using EnergyOnFake = FakeTrial;
using testing::DoubleNear;

/// Two fifths of it go to the loops.
const Flags kBriefly{"--objective", "energy", "--budget", "10"};

double energy_in(const Verdict& verdict) { return metric_of(verdict, kEnergyMetric).value().value; }

TEST_F(EnergyOnFake, TheThriftiestWinsAndIsWhatIsReportedResumedAndExported) {
  add("good", 1000 * kMicrosecond);
  add("also_good", 1150 * kMicrosecond);
  add("good", 3000 * kMicrosecond);
  plan.problem["eps"] = 1e-6;  // A T4 file must keep it, or `diff` refuses.
  const Environment watts{{"FAKE_CUDA_WATTS", "good=500,also_good=300"}};
  const Outcome outcome = run(kBriefly, watts);
  ASSERT_THAT(outcome.leaders(), ElementsAre(1)) << outcome.err;
  EXPECT_THAT(energy_in(outcome[0]), DoubleNear(500, 40));
  EXPECT_THAT(energy_in(outcome[1]), DoubleNear(345, 30));
  EXPECT_FALSE(metric_of(outcome[2], kEnergyMetric));
  EXPECT_TRUE(outcome[1].audit);
  EXPECT_THAT(outcome.out, HasSubstr(" mJ (95% interval"));
  EXPECT_THAT(run_ptxtune({"export", output}).out, HasSubstr(outcome[1].id));
  EXPECT_EQ(run_ptxtune({"diff", output, output, "--fail-on-inconclusive"}).status.code, 0);

  EXPECT_EQ(run(kBriefly, watts).verdicts.candidates, outcome.verdicts.candidates);
  EXPECT_EQ(logged("launch also_good"), 0);
  const Outcome shared = run({"--objective", "energy", "--only", outcome[2].id}, {{"FAKE_CUDA_OTHER_PROCESSES", "1"}});
  EXPECT_THAT(shared.leaders(), ElementsAre(1));
  EXPECT_EQ(shared[1].metrics, outcome[1].metrics);

  const std::string t4 = folder / "t4.json";
  run_ptxtune({"export", output, "--format", "t4", "-o", t4});
  EXPECT_THAT(run_ptxtune({"report", t4}).out, HasSubstr("the lowest energy"));
  EXPECT_EQ(run_ptxtune({"diff", output, t4}).status.code, 0);
  for (const char* seed : {"0", "1", "2", "3"}) {
    const Flags search{"tune",   "--replay", output, "--evals=1", "--strategy=random",
                       "--seed", seed,       "-o",   folder / "r"};
    EXPECT_EQ(run_ptxtune(search).status.code, 0) << seed;
  }
  const Outcome by_time = run();
  EXPECT_THAT(by_time.leaders(), ElementsAre(0));
  EXPECT_FALSE(metric_of(by_time[0], kEnergyMetric));
}

TEST_F(Energy, FlushingTheCacheIsTakenOffAndAWeightCounts) {
  add("good", 200 * kMicrosecond).launches[0].weight = 10;
  plan.measure.objective = Objective::kEnergy;
  const Outcome outcome = run({"--cache", "cold", "--budget", "10"});
  ASSERT_THAT(outcome.leaders(), ElementsAre(0)) << outcome.err;
  const double watts = metric_of(outcome[0], kPowerMetric).value().value;
  EXPECT_THAT(watts, DoubleNear(200, 160));
  EXPECT_THAT(energy_in(outcome[0]) / watts, DoubleNear(2, 0.2));
}

TEST_F(EnergyOnFake, ARecordedLaunchCountsByItsWholeWeightThoughItsTimeIsThatOfTheKernelAlone) {
  add("good", 10 * kMicrosecond).launches[0].weight = 100;
  buffer("out").role = Role::kInout;
  buffer("out").init = FillInit{};
  plan.recorded = true;
  const Outcome outcome = run(kBriefly);
  ASSERT_THAT(outcome.leaders(), ElementsAre(0)) << outcome.err;
  EXPECT_THAT(energy_in(outcome[0]) / outcome.median_ms(0), DoubleNear(320, 30));
}

TEST_F(EnergyOnFake, AMemberOfATableIsMeasuredWhereItWasTooSlowToContend) {
  folder.write("wait.cu", R"(extern "C" __global__ void wait(int* out, int n) {
    __nanosleep(n == MODE ? 100000 : MODE == 1 ? 250000 : 400000);
    out[threadIdx.x] = threadIdx.x;
  })");
  const std::string spec = folder.write("spec.toml", R"(
    kernel = { name = "wait", source = "wait.cu", arch = "sm_90" }
    problem.n = [1, 2]
    space.dims.MODE = [1, 2]
    buffers.out = { type = "i32", len = 32, role = "out" }
    launch = [{ grid = [1], block = [32], args = ["out", { i32 = "n" }] }]
    measure.objective = "energy")");
  const Outcome tuned = run_command(program_command(
      "ptxtune", {"tune", spec, "-o", folder / "tuned", "--max-kernels", "1", "--budget", "12"}, surroundings()));
  ASSERT_EQ(tuned.status.code, 0) << tuned.err;
  const Results results = read_results(folder / "tuned");
  const Verdict& member = *find_verdict(results.runs[1], results.sweep.problems[1].chosen.value());
  EXPECT_EQ(member.id, results.runs[0].best);
  EXPECT_THAT(energy_in(member), DoubleNear(75, 10));
  const Captured table = run_ptxtune({"export", folder / "tuned", "--format", "json", "--max-kernels", "2"});
  EXPECT_THAT(table.out, AllOf(HasSubstr("null"), Not(HasSubstr("ruled_out")))) << table.err;
}

TEST_F(EnergyOnFake, ASharedGpuGivesTimesButNoEnergyAndNoWinner) {
  add("good", 1000 * kMicrosecond);
  const Outcome outcome = run(kBriefly, {{"FAKE_CUDA_OTHER_PROCESSES", "1"}});
  EXPECT_EQ(outcome.status.code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("no energy figure, and so no winner: other processes use the GPU"));
  EXPECT_THAT(metric_names(outcome[0]), ElementsAre("time_ms"));
  EXPECT_THAT(run_ptxtune({"report", output}).out, HasSubstr("no candidate has a figure of energy"));
}

TEST_F(EnergyOnFake, AGpuWithoutACounterOfItsOwnIsRefusedAtOnce) {
  add("good");
  for (const Environment& machine : std::vector<Environment>{
           {{"FAKE_CUDA_NVML", "0"}}, {{"FAKE_CUDA_MIG", "1"}}, {{"FAKE_CUDA_MPS", folder / "faults"}}}) {
    const Outcome outcome = run(kBriefly, machine);
    EXPECT_EQ(outcome.status.code, 3);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("cannot tune for energy"), HasSubstr("--objective time")));
    EXPECT_EQ(logged("launch good"), 0);
  }
}

}  // namespace
}  // namespace ptxtune::test
