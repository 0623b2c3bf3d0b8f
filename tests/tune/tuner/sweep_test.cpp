#include "formats/sweep.hpp"

#include <set>

#include "formats/results.hpp"
#include "support/tuned_case.hpp"

namespace ptxtune::test {
namespace {

using Words = std::vector<std::string>;

/// MODE = m is the fastest at each m. MODE = 2 is the best for all three together.
class Sweeps : public TunedCase {
 protected:
  void SetUp() override {
    write_kernel("[1, 2, 3]", R"(
      float sum = x[i];
      for (int step = 0; step < 400 * (1 + mode * mode); ++step) sum = sum * 0.5f + MODE;
      tmp[i] = sum;
      y[i] = 2 * x[i];)");
    replace(R"({ i32 = "MODE" })", R"({ i32 = "MODE - m" })");
    append("[problem]\nm = [1, 2, 3]");
  }

  int sweep(Words flags = {}, Environment environment = {}) {
    flags.insert(flags.begin(), {"tune", folder / "spec.toml", "-o", folder / "out"});
    return ptxtune(std::move(flags), std::move(environment));
  }

  int plan_and_measure(Words flags = {}, Environment environment = {}) {
    EXPECT_EQ(ptxtune({"plan", folder / "spec.toml", "--arch", "sm_90", "-o", folder / "plan"}), 0) << run.err;
    flags.insert(flags.begin(), folder / "plan");
    run = run_runner(std::move(flags), std::move(environment));
    return run.status.code;
  }

  [[nodiscard]] Results results(const std::string& file = "out/sweep.json") const {
    return read_results(folder / file);
  }

  /// The configuration of each problem's kernel.
  [[nodiscard]] Words chosen(const std::string& file = "out/sweep.json") const {
    const Results all = results(file);
    Words words;
    for (std::size_t p = 0; p < all.runs.size(); ++p) {
      const Verdict* member = find_verdict(all.runs[p], all.sweep.problems[p].chosen.value_or(""));
      words.push_back(member == nullptr ? "none" : config_text(member->dims));
    }
    return words;
  }

  [[nodiscard]] std::string violations(const std::string& schema, const std::string& file) const {
    return schema_violations(source_dir() / "schemas" / (schema + ".schema.json"), read_file(folder / file));
  }

  const Words own_winners{"MODE=1", "MODE=2", "MODE=3"};
};

TEST_F(Sweeps, DiffFailsWhenAProblemIsNoLongerMeasured) {
  ASSERT_EQ(sweep(), 0) << run.err;
  fs::copy(folder / "out", folder / "old", fs::copy_options::recursive);
  fs::remove(folder / "out/sweep/m=3.json");
  EXPECT_EQ(ptxtune({"diff", folder / "old", folder / "out"}), 1);
  ASSERT_EQ(sweep({"--set", "m=1,2"}), 0) << run.err;
  EXPECT_EQ(ptxtune({"diff", folder / "old", folder / "out"}), 1);
  EXPECT_THAT(run.out, HasSubstr("no longer measured"));
  EXPECT_EQ(ptxtune({"diff", folder / "out", folder / "old"}), 0) << run.out;
}

TEST_F(Sweeps, EachProblemGetsItsWinnerInFilesThatFitTheSchemas) {
  ASSERT_EQ(sweep({"--save-outputs", folder / "saved"}), 0) << run.err;
  EXPECT_EQ(chosen(), own_winners);
  EXPECT_TRUE(results().sweep.complete);
  EXPECT_EQ(violations("sweep.v1", "out/sweep.json"), "");
  EXPECT_EQ(violations("sweep-plan.v1", "out/plan.json"), "");
  EXPECT_EQ(violations("plan.v1", "out/plan.m=2.json"), "");
  EXPECT_EQ(violations("verdicts.v1", "out/sweep/m=2.json"), "");
  EXPECT_TRUE(fs::exists(folder / "saved/m=3/y.npy"));
  for (const char* file : {"spec.toml", "out/plan.json", "out/sweep.json"})
    EXPECT_EQ(ptxtune({"validate", folder / file}), 0) << run.err;
}

TEST_F(Sweeps, OneProblemWritesOrdinaryVerdicts) {
  EXPECT_THAT(tune({"--set", "m=2"}), ElementsAre(kOk, kOk, kOk));
  EXPECT_FALSE(fs::exists(folder / "out/sweep.json"));
}

TEST_F(Sweeps, OneKernelIsTheBestAtItsWorstProblemAndIsAuditedEverywhere) {
  ASSERT_EQ(sweep({"--max-kernels", "1"}), 0) << run.err;
  EXPECT_THAT(chosen(), Each("MODE=2"));
  const Results all = results();
  for (const Verdicts& one : all.runs)
    EXPECT_TRUE(find_verdict(one, all.sweep.problems[0].chosen.value_or(""))->audit.has_value());
  ASSERT_EQ(sweep({"--within", "5"}), 0) << run.err;
  EXPECT_EQ(chosen(), own_winners);
}

TEST_F(Sweeps, AWeightPullsTheKernelToItsProblem) {
  replace("[problem]\nm = [1, 2, 3]", "[[problems]]\nm = 1\nweight = 100\n[[problems]]\nm = 3");
  ASSERT_EQ(sweep({"--max-kernels", "1"}), 0) << run.err;
  EXPECT_THAT(chosen(), ElementsAre("MODE=1", "MODE=1"));
}

TEST_F(Sweeps, AKernelThatIsWrongAtOneProblemNeverServesIt) {
  replace("y[i] = 2 * x[i];", "y[i] = (MODE == 2 && mode == -1 ? 3 : 2) * x[i];", "k.cu");
  ASSERT_EQ(sweep({"--max-kernels", "1"}), 0) << run.err;
  EXPECT_THAT(chosen(), Each(Not("MODE=2")));
  const Results all = results();
  EXPECT_EQ(all.runs[1].candidates.at(1).status, Status::kOk);
  EXPECT_EQ(all.runs[2].candidates.at(1).status, Status::kWrongResult);
}

TEST_F(Sweeps, AProblemWithoutAWinnerCostsOnlyItself) {
  replace("y[i] = 2 * x[i];", "y[i] = 2 * x[i];\nif (MODE - mode == 2) __trap();", "k.cu");
  ASSERT_EQ(sweep(), 1) << run.err;
  EXPECT_THAT(chosen(), ElementsAre("MODE=1", "none", "MODE=3"));
  EXPECT_EQ(ptxtune({"export", folder / "out"}), 1) << run.err;
}

TEST_F(Sweeps, ASearchResumesAndCountsEachConfigurationOnce) {
  ASSERT_EQ(sweep({"--evals", "2"}), 0) << run.err;
  std::set<std::string> tried;
  for (const Verdicts& one : results().runs)
    for (const Verdict& verdict : one.candidates) tried.insert(verdict.id);
  EXPECT_EQ(tried.size(), 2U);
  const std::vector<Verdicts> before = results().runs;
  ASSERT_EQ(sweep({"--evals", "2"}), 0) << run.err;
  EXPECT_TRUE(results().runs == before);
  ASSERT_EQ(sweep({"--evals", "3"}), 0) << run.err;
  EXPECT_EQ(chosen(), own_winners);
}

TEST_F(Sweeps, AnEarlierSweepGuidesButIsNotReported) {
  ASSERT_EQ(plan_and_measure({"-o", folder / "earlier"}), 0) << run.err;
  ASSERT_EQ(sweep({"--set", "m=3", "--evals", "1", "--from", folder / "earlier"}), 0) << run.err;
  ASSERT_THAT(statuses(), ElementsAre(kOk));
  EXPECT_EQ(config_text(at(0).dims), "MODE=3");
}

TEST_F(Sweeps, TheRunnerMeasuresAPlanAloneAndResumes) {
  ASSERT_EQ(plan_and_measure({"-o", folder / "out"}), 0) << run.err;
  EXPECT_EQ(chosen(), own_winners);
  const std::vector<Verdicts> before = results().runs;
  fs::remove(folder / "out/sweep/m=2.json");
  ASSERT_EQ(plan_and_measure({"-o", folder / "out"}), 0) << run.err;
  EXPECT_EQ(chosen(), own_winners);
  EXPECT_TRUE(results().runs.front() == before.front());
}

TEST_F(Sweeps, ShardsMergeIntoTheWholeSweep) {
  ASSERT_EQ(plan_and_measure({"--shard", "0/2", "-o", folder / "0.json"}), 0) << run.err;
  ASSERT_EQ(plan_and_measure({"--shard", "1/2", "-o", folder / "1.json"}), 0) << run.err;
  EXPECT_EQ(ptxtune({"merge", folder / "1.json", "-o", folder / "all.json"}), 2);
  ASSERT_EQ(ptxtune({"merge", folder / "1.json", folder / "0.json", "-o", folder / "all.json"}), 0) << run.err;
  EXPECT_EQ(chosen("all.json"), own_winners);
  ASSERT_EQ(plan_and_measure({"--max-kernels", "1", "-o", folder / "all.json"}), 0) << run.err;
  EXPECT_THAT(chosen("all.json"), Each("MODE=2"));
  ASSERT_EQ(ptxtune({"submit", folder / "plan", "--shards", "2", "--max-kernels", "1", "--dry-run"}), 0) << run.err;
  EXPECT_THAT(run.out, AllOf(HasSubstr("sweep.json"), HasSubstr("--max-kernels")));
}

TEST_F(Sweeps, SeveralGpusShareTheWork) {
  ASSERT_EQ(sweep({"--device", "all"}, {{"FAKE_CUDA_DEVICES", "h100,h100"}}), 0) << run.err;
  EXPECT_EQ(chosen(), own_winners);
}

TEST_F(Sweeps, DiffNamesTheProblemThatSlowed) {
  ASSERT_EQ(plan_and_measure({"-o", folder / "old"}), 0) << run.err;
  EXPECT_EQ(ptxtune({"diff", folder / "old", folder / "old/sweep.json"}), 0) << run.err;
  replace("400 *", "(MODE - mode == 3 ? 800 : 400) *", "k.cu");
  ASSERT_EQ(sweep(), 0) << run.err;
  EXPECT_EQ(ptxtune({"diff", folder / "old/sweep.json", folder / "out/sweep.json"}), 1) << run.err;
  EXPECT_THAT(run.out, AllOf(HasSubstr("m=3"), HasSubstr("slower")));
  EXPECT_EQ(ptxtune({"diff", folder / "plan/plan.json", folder / "out/plan.json"}), 1) << run.err;
}

TEST_F(Sweeps, EveryReportAndExportHoldsEachProblemsKernel) {
  ASSERT_EQ(sweep(), 0) << run.err;
  EXPECT_THAT(run.out, AllOf(HasSubstr("3 kernels for 3 problems"), HasSubstr("Loss against the number of kernels")));
  const std::string last = results().sweep.problems.back().chosen.value_or("none");
  for (const char* format : {"text", "markdown", "csv", "junit", "html"}) {
    EXPECT_EQ(ptxtune({"report", folder / "out", "--format", format}), 0) << run.err;
    EXPECT_THAT(run.out, HasSubstr(last)) << format;
  }
  for (const char* format : {"header", "cmake", "launcher", "json"}) {
    EXPECT_EQ(ptxtune({"export", folder / "out", "--format", format}), 0) << run.err;
    EXPECT_THAT(run.out, HasSubstr(last)) << format;
  }
  ASSERT_EQ(ptxtune({"report", folder / "out", "--max-kernels", "1"}), 0) << run.err;
  EXPECT_THAT(run.out, HasSubstr("1 kernel for 3 problems"));
}

TEST_F(Sweeps, AStringSweepsATypeAndATemplateArgument) {
  folder.write("k.cu", R"(#include <cuda_bf16.h>
    #include <cuda_fp16.h>
    template <typename T> __global__ void twice(T* y, const T* x) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      y[i] = T(2 * float(x[i]));
    })");
  folder.write("spec.toml", R"([kernel]
name = "twice"
source = "k.cu"
[problem]
dtype = ["f32", "f16", "bf16"]
[space.dims]
BLOCK = [32, 64]
[buffers]
x = { type = "dtype", len = 128, role = "in", init = "random" }
y = { type = "dtype", len = 128, role = "out" }
[[launch]]
entry = "twice<dtype>"
grid = "128 / BLOCK"
block = "BLOCK"
args = ["y", "x"]
)");
  ASSERT_EQ(sweep(), 0) << run.err;
  EXPECT_THAT(read_file(folder / "out/plan.dtype=f16.json"), HasSubstr("__half"));
  EXPECT_THAT(read_file(folder / "out/plan.dtype=bf16.json"), HasSubstr("__nv_bfloat16"));
  EXPECT_EQ(violations("plan.v1", "out/plan.dtype=f16.json"), "");
  EXPECT_EQ(violations("verdicts.v1", "out/sweep/dtype=f16.json"), "");
  EXPECT_EQ(ptxtune({"export", folder / "out", "--format", "launcher"}), 0) << run.err;
  EXPECT_THAT(run.out, HasSubstr("const char* dtype"));
}

TEST_F(Sweeps, AnotherFileIsNeverReplacedAndAnotherRunsVerdictsAreRefused) {
  folder.write("notes.json", "[1]");
  EXPECT_EQ(plan_and_measure({"-o", folder / "notes.json"}), 2);
  EXPECT_THAT(run.err, HasSubstr("refusing to replace a file that is not a sweep"));
  EXPECT_EQ(read_file(folder / "notes.json"), "[1]");
  ASSERT_EQ(sweep(), 0) << run.err;
  folder.write("out/sweep/m=1.json", read_file(folder / "out/sweep/m=2.json"));
  EXPECT_EQ(ptxtune({"report", folder / "out"}), 2);
  EXPECT_THAT(run.err, HasSubstr("is of another run than this sweep"));
}

}  // namespace
}  // namespace ptxtune::test
