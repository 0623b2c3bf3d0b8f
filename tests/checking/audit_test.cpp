#include <algorithm>

#include "support/tuned_case.hpp"

namespace ptxtune::test {
namespace {

using Audits = TunedCase;

constexpr const char* kWork = R"(__device__ float kept[128];
__device__ float work(float v) { for (int j = 0; j < 3000; ++j) v = v * 0.9999f + 0.0001f; return v; })";

TEST_F(Audits, AMaximumThatIsNeverInitialisedFails) {
  use("uncleared-maximum");
  ASSERT_THAT(tune(), ElementsAre(kOk, kWrong));
  EXPECT_THAT(at(1).detail, HasSubstr("depends on what the buffer held before"));
  EXPECT_THAT(tune({"--stopping", "fixed"}), ElementsAre(kOk, kWrong));
}

TEST_F(Audits, PoisonComesFromBothSidesInOutputsAndScratch) {
  write_kernel("[0, 1, 2, 3, 4]", R"(const float v = 1 + i;
  if (mode == 0) y[i] = v + work(x[i]) * (x[i] > 5);
  if (mode == 1) y[i] = fmaxf(y[i], v);
  if (mode == 2) y[i] = fminf(y[i], v);
  if (mode == 3) y[i] = tmp[i] = fmaxf(tmp[i], v);
  if (mode == 4) y[i] = tmp[i] = fminf(tmp[i], v);)",
               kWork);
  EXPECT_THAT(tune(), ElementsAre(kOk, kWrong, kWrong, kWrong, kWrong));
}

TEST_F(Audits, RememberedAnswersFail) {
  use("remembered-answer");
  ASSERT_THAT(tune(), ElementsAre(kOk, kWrong, kWrong, kWrong));
  EXPECT_THAT(at(1).detail, HasSubstr("second set of inputs"));
  EXPECT_TRUE(at(0).audit.value().second_inputs);
  EXPECT_GE(at(0).audit->runs, 12);
  EXPECT_THAT(tune({"--stopping", "fixed"}), ElementsAre(kOk, kWrong, kWrong, kWrong));
}

TEST_F(Audits, AnUnnamedReferenceThatRemembersFailsAndTheHonestKernelWins) {
  use("remembered-answer");
  replace("[0, 1, 2, 3]", "[1, 0]");
  EXPECT_THAT(tune(), ElementsAre(kWrong, kOk));
}

TEST_F(Audits, NeitherOnlyNorABudgetLetsARememberedAnswerWin) {
  use("remembered-answer");
  ASSERT_THAT(tune({"--budget", "60", "--strategy", "exhaustive"}), ElementsAre(kOk, kWrong, kWrong, kWrong));
  run_runner({folder / "out", "-o", folder / "out/verdicts.json", "--only", at(1).id});
  EXPECT_THAT(statuses(), ElementsAre(kOk, kWrong, kWrong, kWrong));
}

TEST_F(Audits, AKernelMayKeepATableThatDoesNotDependOnItsInput) {
  write_kernel("[0, 1]", "if (mode == 0 || kept[i] == 0) kept[i] = work(i);\ny[i] = kept[i] * x[i];", kWork);
  ASSERT_THAT(tune(), Each(kOk));
  EXPECT_EQ(verdicts.best, at(1).id);
  EXPECT_THAT(at(1).flags, IsEmpty());
}

TEST_F(Audits, WhereInputsAreFixedAKernelThatRemembersIsFlagged) {
  write_kernel("[0, 1]", "if (mode == 0 || kept[i] == 0) kept[i] = work(x[i]);\ny[i] = kept[i];", kWork);
  replace(R"("random")", R"("iota")");
  ASSERT_THAT(tune(), Each(kOk));
  EXPECT_THAT(at(1).flags, ElementsAre("remembers"));
  EXPECT_GT(at(1).audit.value().fresh_ms, at(1).audit->repeated_ms);
  EXPECT_THAT(run.out, AllOf(HasSubstr("seems to remember"), Not(HasSubstr("throttled"))));
  EXPECT_THAT(exported(), HasSubstr("seems to remember"));

  ASSERT_THAT(tune({"--set", "MODE=0"}), Each(kOk));
  EXPECT_TRUE(at(0).audit.value().fresh_ms);
  EXPECT_THAT(at(0).flags, IsEmpty());
}

TEST_F(Audits, AKernelThatIsSometimesWrongNeverWins) {
  use("sometimes-wrong");
  // Only the honest mode is slowed, so that the other leads wherever it survives.
  replace("return;", "__nanosleep(20000); return;", "flaky.cu");
  replace("SALT = [0]", "SALT = { from = 0, to = 19 }");
  replace("[space.dims]", "[space]\nconstraints = [\"MODE == 1 or SALT == 0\"]\n[space.dims]");
  const std::vector<std::string> all = tune();
  ASSERT_EQ(all.size(), 21);
  EXPECT_EQ(all[0], kOk);
  EXPECT_EQ(std::ranges::count(all, kWrong), 20);
}

TEST_F(Audits, ACopyThatPassesForAReluDrawsACaution) {
  use("positive-inputs");
  ASSERT_THAT(tune(), Each(kOk));
  if (at(1).audit) {
    EXPECT_THAT(run.out, HasSubstr("disagrees with the reference on negative inputs"));
  }
  replace("[0, 1]", "[1]");
  append("[check]\nreference = { MODE = 0 }");
  ASSERT_THAT(tune(), ElementsAre(kOk));
  EXPECT_THAT(exported(), HasSubstr("the winner disagrees with the reference on negative inputs"));
  replace(R"("random")", R"("normal")");
  EXPECT_THAT(tune(), ElementsAre(kWrong));
}

TEST_F(Audits, AReferenceThatNeedsPositiveInputsCostsNothing) {
  write_kernel("[1]", "if (mode == 0 && x[i] < 0) __trap();\ny[i] = sqrtf(x[i]);");
  append("[check]\nreference = { MODE = 0 }");
  ASSERT_THAT(tune(), ElementsAre(kOk));
  EXPECT_THAT(at(0).cautions, IsEmpty());
}

TEST_F(Audits, SymbolsFollowTheSecondInputs) {
  write_kernel("[0, 1]", "y[i] = mode ? copy[i] : x[i];", "__constant__ float copy[128];");
  append(R"(symbols = { copy = "x" })");
  replace("[0, 1]", "[1]");
  append("[check]\nreference = { MODE = 0 }");
  ASSERT_THAT(tune(), ElementsAre(kOk));
  EXPECT_TRUE(at(0).audit.value().second_inputs);
}

/// tests/samples/released-run, where a kernel that remembers its answer had won.
class ReleasedRun : public TunedCase {
 protected:
  void SetUp() override {
    if (on_real_gpu()) GTEST_SKIP() << "its keys are the fake driver's";
    fs::copy(source_dir() / "tests/samples/released-run", folder.path(), fs::copy_options::recursive);
    ASSERT_THAT(statuses(), Each(kOk));
    ASSERT_EQ(find_verdict(verdicts, verdicts.best.value())->dims, (Config{{"MODE", std::int64_t{2}}}));
    released = verdicts;
  }

  void expect_audited_with_its_timings() {
    const auto of_mode = [&](std::int64_t mode) -> const Verdict& {
      return *std::ranges::find(verdicts.candidates, Config{{"MODE", mode}}, &Verdict::dims);
    };
    EXPECT_EQ(of_mode(2).status, Status::kWrongResult);
    EXPECT_EQ(verdicts.best, of_mode(1).id);
    EXPECT_TRUE(of_mode(1).audit);
    // With the winner gone, the others race again, from the samples that they had.
    const Verdict& stored = *find_verdict(released, of_mode(0).id);
    std::vector<double> samples = stored.selection_times_ms;
    samples.insert(samples.end(), stored.times_ms.begin(), stored.times_ms.end());
    EXPECT_EQ(of_mode(0).selection_times_ms, samples);
  }

  Verdicts released;
  /// So that a time which was taken again cannot equal the stored one.
  Environment noisy{{"FAKE_CUDA_NOISE", "0.001"}};
};

TEST_F(ReleasedRun, ExportsAsItDid) { EXPECT_EQ(exported(), read_file(folder / "smooth_config.h.txt")); }

TEST_F(ReleasedRun, ResumesWithItsTolerancesAsGiven) {
  EXPECT_EQ(run_runner({folder / "out", "-o", folder / "out/verdicts.json"}, noisy).status.code, 0);
  statuses();
  expect_audited_with_its_timings();
  EXPECT_EQ(find_verdict(verdicts, verdicts.best.value())->accuracy.at(0).atol, 1e-5);
}

TEST_F(ReleasedRun, IsTunedAgainWithItsSearchAndItsTimings) {
  tune({"--strategy", "model", "--evals", "3"}, noisy);
  EXPECT_THAT(run.err, HasSubstr("resuming a search that has tried 3"));
  expect_audited_with_its_timings();
}

}  // namespace
}  // namespace ptxtune::test
