#include <algorithm>
#include <csignal>
#include <numeric>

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

TEST_F(Audits, GivenFloatsAreVariedSoAKernelThatRemembersThemFails) {
  write_kernel("[0, 1]", "if (mode == 0 || kept[i] == 0) kept[i] = work(x[i]);\ny[i] = kept[i];", kWork);
  replace(R"("random")", R"("iota")");
  ASSERT_THAT(tune(), ElementsAre(kOk, kWrong));
  EXPECT_TRUE(at(0).audit.value().inputs.contains(InputSet::kSloped));
}

TEST_F(Audits, WhereNoReferenceCanRunAgainAKernelIsComparedWithItself) {
  write_kernel("[0, 1, 2]", R"(const int n = ((const int*)x)[i];
  static float held[3][128];
  if (mode == 0 || held[mode][i] == 0) held[mode][i] = (mode == 1 ? n : 0) + 1 + (work(i) < 0);
  y[i] = held[mode][i] + (mode == 1 ? 0 : n);)",
               kWork);
  replace(R"("f32", len = 128, role = "in", init = "random")", R"("i32", len = 128, role = "in", init = "iota")");
  std::vector<float> expected(128);
  std::iota(expected.begin(), expected.end(), 1.0F);
  folder.write("y.bin", bytes_of(expected));
  append("[check]\nexpected = { y = \"y.bin\" }");
  ASSERT_THAT(tune(), ElementsAre(kOk, kWrong, kOk));
  EXPECT_THAT(at(1).detail, HasSubstr("keeps something of its inputs"));
  EXPECT_EQ(verdicts.best, at(2).id) << "its table does not depend on the input";
  EXPECT_THAT(exported(), Not(HasSubstr("WARNING")));
}

TEST_F(Audits, NoiseOnASharedGpuIsNoSignOfMemory) {
  if (on_real_gpu()) GTEST_SKIP() << "it scripts the fake driver";
  write_kernel("[0]", "tmp[i] = ((const int*)x)[i];\ny[i] = work(tmp[i]);", kWork);
  replace(R"("f32", len = 128, role = "in", init = "random")", R"("i32", len = 128, role = "in", init = "iota")");
  int slower_afresh = 0;
  // Which draws the audit gets depends on the machine's speed too, so no fixed seeds are sure to bring the noise.
  for (int seed = 0; seed < 12 || (slower_afresh == 0 && seed < 100); ++seed) {
    ASSERT_THAT(tune({"--fresh"}, {{"FAKE_CUDA_NOISE", "0.5"},
                                   {"FAKE_CUDA_SEED", std::to_string(seed)},
                                   {"FAKE_CUDA_OTHER_PROCESSES", "1"}}),
                Each(kOk));
    EXPECT_THAT(run.out, Not(HasSubstr("remember")));
    slower_afresh += at(0).audit.value().fresh_ms.value() > 1.5 * at(0).audit->repeated_ms.value() ? 1 : 0;
  }
  EXPECT_GT(slower_afresh, 0) << "no run had the noise that this is about";
}

TEST_F(Audits, AWinnerWhoseAuditWasInterruptedIsNotExported) {
  use("interrupted");
  Command command = program_command("ptxtune", {"tune", folder / "spec.toml", "-o", folder / "out"});
  Process tuning(command);
  const auto has_two_verdicts = [&] {
    const fs::path journal = folder / "out/verdicts.json.journal";
    return fs::exists(journal) && std::ranges::count(read_file(journal), '\n') > 2;
  };
  while (!has_two_verdicts()) ASSERT_FALSE(tuning.wait_for(Seconds(0.02)));
  tuning.signal(SIGINT);
  EXPECT_EQ(tuning.wait().code, 128 + SIGINT);
  for (const char* format : {"header", "cmake", "json", "launcher"}) {
    const Captured refused = run_ptxtune({"export", folder / "out", "--format", format});
    EXPECT_EQ(refused.status.code, 1) << format;
    EXPECT_THAT(refused.err, HasSubstr("run `tune` again"));
  }
  replace("[0,1,2]", "[0,1]");
  EXPECT_THAT(tune(), ElementsAre(kOk, kWrong));
  EXPECT_THAT(exported(), HasSubstr("UNIT_MODE 0"));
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

TEST_F(ReleasedRun, ExportsWhatItDidAndCanStandBesideThat) {
  ASSERT_EQ(ptxtune({"export", folder / "out", "--prefix", "anew", "-o", folder / "anew.h"}), 0) << run.err;
  const std::string released_header = "#include \"smooth_config.h.txt\"\n";
  const std::string new_header = "#include \"anew.h\"\n";
  for (const std::string& includes : {released_header + new_header, new_header + released_header}) {
    folder.write("both.cc", includes + R"(
constexpr auto* before = smooth_select("another", 80);
constexpr auto* now = anew_select("another", 80);
static_assert(now->dim_MODE == before->dim_MODE && now->tuned_median_ms == before->tuned_median_ms);
static_assert(ANEW_MODE == SMOOTH_MODE && ANEW_TUNED_CHECKED == SMOOTH_TUNED_CHECKED);
static_assert(ptxtune_same_text(anew_find(SMOOTH_TUNED_GPU)->tuned_id, SMOOTH_TUNED_ID));
)");
    const Captured built =
        run_captured({.argv = {"c++", "-std=c++17", "-Werror", "-fsyntax-only", "both.cc"}, .folder = folder.path()});
    EXPECT_EQ(built.status.code, 0) << built.err;
  }
}

TEST_F(ReleasedRun, ResumesWithItsTolerancesAsGiven) {
  EXPECT_EQ(run_runner({folder / "out", "-o", folder / "out/verdicts.json"}, noisy).status.code, 0);
  statuses();
  expect_audited_with_its_timings();
  EXPECT_EQ(find_verdict(verdicts, verdicts.best.value())->accuracy.at(0).atol, 1e-5);
}

TEST_F(ReleasedRun, IsTunedAgainAndKept) {
  tune({"--strategy", "model", "--evals", "3"}, noisy);
  EXPECT_EQ(find_verdict(verdicts, verdicts.best.value())->dims, (Config{{"MODE", std::int64_t{1}}}));
  EXPECT_EQ(read_verdicts(folder / "out/verdicts.json.earlier/1.json").candidates, released.candidates);
}

}  // namespace
}  // namespace ptxtune::test
