#include "support/tuned_case.hpp"

namespace ptxtune::test {
namespace {

class Hazards : public TunedCase {
 protected:
  /// As on a GPU, where shared memory mostly holds zeros. The fake's own junk would fail a kernel at once.
  const Environment leftovers{{"FAKE_CUDA_KEEP_SHARED", "1"}};

  /// The other warps are slow to read, so the missing barrier shows only when the first is slower still.
  static constexpr const char* kReadsLate = R"(__shared__ float cells[64];
  if (i < 32) cells[i] = x[i];
  if (mode == 0) __syncthreads();
  for (const long long start = clock64(); i >= 32 && clock64() - start < 8000;) {}
  y[i] = i < 32 ? x[i] : ((volatile float*)cells)[i % 32];
  __syncthreads();
  if (i < 32) cells[i] = 0;)";
};

TEST_F(Hazards, AStrayReadThatIsUsedIsRefusedByItsBuffer) {
  use("stray-read-used");
  ASSERT_THAT(tune(), ElementsAre(kOk, kWrong));
  EXPECT_THAT(at(1).detail, HasSubstr("reads outside buffer 'x'"));
  replace("[1, 0]", "[0, 1]");
  EXPECT_THAT(tune(), ElementsAre(kWrong, kOk));
}

TEST_F(Hazards, AStrayReadThatIsDroppedIsRefusedByItsBufferAndItsEnd) {
  use("stray-read-unused");
  ASSERT_THAT(tune(), ElementsAre(kOk, kWrong));
  EXPECT_THAT(at(1).detail, HasSubstr("reads past the end of buffer 'x'"));
  write_kernel("[0, 1]", "((const volatile float*)x)[i - mode];\ny[i] = x[i];");
  ASSERT_THAT(tune(), ElementsAre(kOk, kWrong));
  EXPECT_THAT(at(1).detail, HasSubstr("reads before the start of buffer 'x'"));
}

TEST_F(Hazards, GuardPagesFollowAddressesInTablesAndOddLengths) {
  write_kernel(
      "[0, 1]",
      "const volatile float* from = *(float* const*)tmp;\nif (i < 104 + mode) from[i];\ny[i] = from[i % 104];");
  replace(R"(len = 128, role = "in")", R"(len = 104, role = "in")");
  replace(R"("f32", len = 128, role = "scratch")", R"("u64", len = 1, role = "in", init = { struct = ["x"] })");
  ASSERT_THAT(tune(), ElementsAre(kOk, kWrong));
  EXPECT_THAT(at(1).detail, HasSubstr("past the end of buffer 'x'"));
}

TEST_F(Hazards, UnwrittenSharedMemoryIsRefused) {
  use("unset-shared");
  ASSERT_THAT(tune({"--set", on_real_gpu() ? "rows=8192" : "rows=16"}, leftovers), ElementsAre(kOk, kWrong));
  EXPECT_THAT(at(1).detail, HasSubstr("shared memory that nothing has written"));
}

TEST_F(Hazards, AMissingBarrierIsRefused) {
  use("shared-race");
  ASSERT_THAT(tune({"--set", on_real_gpu() ? "blocks=128" : "blocks=2"}), ElementsAre(kOk, kWrong));
  EXPECT_THAT(at(1).detail, HasSubstr("has a race"));
}

TEST_F(Hazards, ARaceThatOrdinaryRunsNeverShowIsProvoked) {
  write_kernel("[0, 1]", kReadsLate);
  append("[check]\nreference = { MODE = 0 }");
  ASSERT_THAT(tune({}, leftovers), ElementsAre(kOk, kWrong));
  EXPECT_THAT(at(1).detail, testing::StartsWith("it has a race"));
  EXPECT_TRUE(at(0).audit.value().probes.contains(Probe::kStagger));
}

TEST_F(Hazards, ARaceBetweenValuesThatThePlannedInputsLeaveAlikeIsProvoked) {
  // The racing values count only where the two elements are in the order that the second set gives them.
  const auto write_race = [&](const char* modes) {
    write_kernel(modes, kReadsLate);
    replace("y[i] = i < 32 ?", "y[i] = i < 32 || x[0] > x[1] ?", "k.cu");
  };
  write_race("[0, 1]");
  ASSERT_THAT(tune({}, leftovers), ElementsAre(kOk, kWrong));
  EXPECT_THAT(at(1).detail, testing::AllOf(testing::StartsWith("it has a race"), HasSubstr("second set of inputs")));
  write_race("[1, 2]");
  ASSERT_THAT(tune({}, leftovers), Each(kOk));
  EXPECT_THAT(run.out, HasSubstr("every configuration has a race"));
}

TEST_F(Hazards, CodeThatCountsOnAWarpKeepingStepStaysRight) {
  write_kernel("[0, 1]", R"(__shared__ float cells[128];
  volatile float* sums = cells;
  sums[i] = x[i];
  __syncthreads();
  if (i < 64) sums[i] += sums[i + 64];
  __syncthreads();
  if (i < 32) {
    for (int gap = 32; gap > 0; gap /= 2) {
      sums[i] += sums[i + gap];
      if (mode) __syncwarp();
    }
  }
  __syncthreads();
  y[i] = sums[0] * i;)");
  ASSERT_THAT(tune(), Each(kOk));
  EXPECT_THAT(at(0).audit.value().shared_hazards, IsEmpty());
}

TEST_F(Hazards, ALargeBlockWithNoRegistersToSpareIsStaggeredToo) {
  if (!on_real_gpu()) GTEST_SKIP() << "the fake driver has no register pressure";
  write_kernel("[0]", R"(__shared__ float cells[1024];
  float held[56];
  for (int j = 0; j < 56; ++j) held[j] = ((const volatile float*)x)[(i + j) % 128];
  cells[i] = held[0];
  __syncthreads();
  float sum = cells[1023 - i];
  for (int j = 0; j < 56; ++j) sum = sum * 0.5f + held[j];
  if (i < 128) y[i] = sum;)");
  replace("block = 128", "block = 1024");
  ASSERT_THAT(tune(), Each(kOk));
  EXPECT_TRUE(at(0).audit.value().probes.contains(Probe::kStagger));
}

TEST_F(Hazards, AMissingWaitForThePreviousLaunchIsRefused) {
  if (!on_real_gpu()) GTEST_SKIP() << "the fake driver's launches never overlap";
  use("no-dependency-wait");
  ASSERT_THAT(tune(), ElementsAre(kOk, kWrong));
  EXPECT_THAT(at(1).detail, HasSubstr("griddepcontrol.wait"));
  replace(R"(asm volatile("griddepcontrol.launch_dependents;");)", "", "k.cu");
  EXPECT_THAT(tune(), ElementsAre(kOk, kWrong)) << "though the first launch never lets it start early";
}

TEST_F(Hazards, OneThatAllShareIsNamedAndTheFastestWins) {
  write_kernel("[0, 1, 2]", "((const volatile float*)x)[i + 1];\ny[i] = x[i];\nif (mode != 1) __nanosleep(50000);");
  ASSERT_THAT(tune(), Each(kOk));
  EXPECT_EQ(verdicts.best, at(1).id);
  const auto names_it = HasSubstr("every configuration reads past the end of buffer 'x'");
  EXPECT_THAT(run.out, names_it);
  EXPECT_THAT(exported(), names_it);

  replace("y[i] = x[i];", "y[i] = x[i];\nif (mode == 1) ((volatile float*)y)[i + 1];", "k.cu");
  EXPECT_THAT(tune(), ElementsAre(kOk, kWrong, kOk)) << "it excuses no other";
}

TEST_F(Hazards, OneIsNotSharedWhereTheReferenceOrASlowConfigurationIsFree) {
  write_kernel("[0, 1, 2]",
               "((const volatile float*)x)[i + (mode < 2)];\ny[i] = x[i];\nif (mode == 2) __nanosleep(500000);");
  EXPECT_THAT(tune(), ElementsAre(kWrong, kWrong, kOk));
  replace("[0, 1, 2]", "[0, 1]");
  append("[check]\nreference = { MODE = 2 }");
  EXPECT_THAT(tune(), Each(kWrong));
  EXPECT_EQ(run.status.code, 1);
}

TEST_F(Hazards, SharedUnwrittenSlotsAndRacesAreNamedToo) {
  write_kernel("[0, 1]", "__shared__ float cells[128];\ny[i] = x[i] + 0 * ((volatile float*)cells)[i];");
  ASSERT_THAT(tune({}, leftovers), Each(kOk));
  EXPECT_THAT(run.out, HasSubstr("every configuration reads shared memory that nothing has written"));
  write_kernel("[1, 2]", kReadsLate);
  ASSERT_THAT(tune({}, leftovers), Each(kOk));
  EXPECT_THAT(run.out, HasSubstr("every configuration has a race"));
}

/// The manual's command.
class Sanitizer : public TunedCase {
 protected:
  std::string report_on(std::size_t candidate, const std::string& tool) {
    Command command = program_command("ptxtune-runner", {folder / "out/plan.json", "--only", at(candidate).id, "-o",
                                                         "/dev/null", "--timeout", "600"});
    command.argv.insert(command.argv.begin(), {"compute-sanitizer", "--tool", tool});
    return run_captured(command).out;
  }
};

TEST_F(Sanitizer, GetsARunOnBuffersOfTheirExactSize) {
  if (on_real_gpu()) GTEST_SKIP() << "it reads the fake driver's log";
  use("stray-read-used");
  tune();
  run_runner({folder / "out/plan.json", "--only", at(1).id, "-o", "/dev/null"}, {{"FAKE_CUDA_LOG", folder / "log"}});
  const std::string log = read_file(folder / "log");
  const std::size_t exact = log.rfind("alloc 16000\n");
  ASSERT_NE(exact, std::string::npos);
  EXPECT_THAT(log.substr(exact),
              AllOf(HasSubstr("launch k"), Not(HasSubstr("launch poison")), Not(HasSubstr("memset 16\n"))));
}

TEST_F(Sanitizer, SeesStrayAndUninitialisedReads) {
  if (!on_real_gpu() || run_captured({.argv = {"env", "compute-sanitizer", "--version"}}).status.code != 0)
    GTEST_SKIP() << "needs a GPU and compute-sanitizer";
  const auto is_clean = HasSubstr("ERROR SUMMARY: 0 errors");
  write_kernel("[0, 1, 2]",
               "if (i < 101 + (mode == 1)) ((const volatile float*)x)[i];\nif (mode == 2) ((volatile "
               "float*)tmp)[i];\ny[i] = x[i % 101];");
  replace(R"(len = 128, role = "in")", R"(len = 101, role = "in")");
  tune();
  EXPECT_THAT(report_on(0, "memcheck"), is_clean);
  EXPECT_THAT(report_on(0, "initcheck"), is_clean);
  EXPECT_THAT(report_on(1, "memcheck"), HasSubstr("Invalid __global__ read"));
  EXPECT_THAT(report_on(2, "initcheck"), HasSubstr("Uninitialized __global__ memory read"));
}

}  // namespace
}  // namespace ptxtune::test
