#include <csignal>
#include <tuple>

#include "failure/trial.hpp"

namespace ptxtune::test {
namespace {

/// `tune` on a kernel whose MODE says how it behaves: 1 is wrong, 2 faults, 3 does not compile.
class TuneFailures : public FakeTrial {
 protected:
  TuneFailures() {
    output = folder / "tuned/verdicts.json";
    folder.write("kernel.cu", R"(extern "C" __global__ void fill(int* out) {
      static_assert(MODE != 3, "mode 3 is broken");
      if (MODE == 2) __trap();
      out[threadIdx.x] = MODE == 1 ? 0 : threadIdx.x;
    })");
  }

  Command tune(const std::string& modes, Environment environment = {}, int reference = 0) {
    const std::string spec = fmt::format(R"(
      kernel = {{ name = "fill", source = "kernel.cu", arch = "sm_90" }}
      space.dims.MODE = {}
      buffers.out = {{ type = "i32", len = 64, role = "out" }}
      launch = [{{ entry = "fill", grid = [1], block = [64], args = ["out"] }}]
      check.reference = {{ MODE = {} }}
      measure = {{ warmup = 1, repeats = 2, stopping = "fixed", batch = 1, timeout = 25 }})",
                                         modes, reference);
    return program_command("ptxtune", {"tune", folder.write("spec.toml", spec), "-o", folder / "tuned"},
                           surroundings(std::move(environment)));
  }
};

TEST_F(TuneFailures, EveryConfigurationIsAccountedForAndThePlanReplays) {
  const Outcome outcome = run_command(tune("[0, 1, 2, 3, 4]"));
  EXPECT_THAT(outcome.statuses(), testing::UnorderedElementsAre("ok", "wrong_result", "fault", "ok")) << outcome.err;
  ASSERT_EQ(outcome.verdicts.excluded.size(), 1);
  EXPECT_THAT(outcome.verdicts.excluded[0].detail, HasSubstr("mode 3 is broken"));
  const Outcome again =
      run_command(program_command("ptxtune-runner", {folder / "tuned", "-o", output}, surroundings()));
  EXPECT_EQ(logged("launch fill"), 0);
  EXPECT_EQ(again.verdicts.best, outcome.verdicts.best);
}

TEST_F(TuneFailures, AFailingReferenceEndsTheRunWithItsReason) {
  // A fault is a result, with no winner. A reference that does not compile is bad input.
  for (const auto& [mode, code, reason] : {std::tuple{2, 1, "CUDA_ERROR_LAUNCH_FAILED"}, {3, 2, "mode 3 is broken"}}) {
    const Outcome outcome = run_command(tune("[0, 2, 3]", {}, mode));
    EXPECT_EQ(outcome.status.code, code) << outcome.err;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("reference"), HasSubstr(reason)));
    EXPECT_THAT(outcome.statuses(), Not(Contains("ok")));
  }
}

TEST_F(TuneFailures, AnInterruptedSearchResumes) {
  // The reference takes two launches and a candidate five, so this stops in the third candidate.
  constexpr std::size_t kTimedLaunchesLeft = 3 + 3;
  for (const int signal : {SIGINT, SIGKILL}) {
    fs::remove_all(folder / "tuned");
    fs::remove(folder / "driver.log");
    const auto tuner = start(tune("[0, 4, 5, 6]", {{"FAKE_CUDA_HANG", "fill@14"}}));
    ASSERT_TRUE(eventually([&] { return logged("hang") > 0; }));
    tuner->signal(signal);
    EXPECT_EQ(tuner->wait().code, signal == SIGINT ? 130 : -1);
    ASSERT_TRUE(all_processes_end());
    EXPECT_FALSE(read_verdicts(output).complete);
    const Outcome outcome = run_command(tune("[0, 4, 5, 6]"));
    EXPECT_THAT(outcome.statuses(), ElementsAre("ok", "ok", "ok", "ok")) << outcome.err;
    EXPECT_EQ(timed_launches("fill"), kTimedLaunchesLeft);
    EXPECT_TRUE(outcome.verdicts.complete);
  }
}

TEST_F(TuneFailures, WithoutAGpuItGivesExit3) {
  const Outcome outcome = run_command(tune("[0]", {{"FAKE_CUDA_DEVICES", "none"}}));
  EXPECT_EQ(outcome.status.code, 3);
  EXPECT_THAT(outcome.err, HasSubstr("GPU"));
  EXPECT_TRUE(all_processes_end());
}

}  // namespace
}  // namespace ptxtune::test
