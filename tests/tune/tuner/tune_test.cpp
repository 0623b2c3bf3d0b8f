#include <algorithm>
#include <csignal>
#include <set>
#include <thread>

#include "base/files.hpp"
#include "formats/serialize.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune::tune {
namespace {

using testing::HasSubstr;

class Tuning : public testing::Test {
 protected:
  /// Only launch settings vary, so there is one compilation. A block of 2,048 is excluded.
  void write_spec(const std::string& dims, const std::string& more = "") {
    folder_.write("twice.cu", R"(__global__ void twice(int* out, const int* in, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) out[i] = 2 * in[i];
})");
    folder_.write("s.toml", fmt::format(R"([kernel]
name = "twice"
source = "twice.cu"
[space.dims]
{}
[buffers]
in = {{ type = "i32", len = 256, role = "in", init = "random" }}
out = {{ type = "i32", len = 256, role = "out" }}
[[launch]]
grid = "GRID"
block = "BLOCK"
args = ["out", "in", {{ i32 = 256 }}]
[measure]
batch = 1
repeats = 5
{})",
                                        dims, more));
  }

  std::vector<std::string> command(std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {"tune", folder_ / "s.toml", "-o", folder_ / "out"});
    return flags;
  }

  Verdicts tuned(const std::vector<std::string>& flags = {}, const test::Environment& environment = {}) {
    const Captured run = test::run_ptxtune(command(flags), environment);
    EXPECT_EQ(run.status.code, 0) << run.err;
    EXPECT_THAT(run.out, HasSubstr("Winner"));
    return read_verdicts(folder_ / "out/verdicts.json");
  }

  static std::set<std::string> tried(const Verdicts& verdicts) {
    std::set<std::string> ids;
    for (const Verdict& verdict : verdicts.candidates) ids.insert(verdict.id);
    for (const Excluded& excluded : verdicts.excluded) ids.insert(excluded.id);
    return ids;
  }

  test::TempDir folder_;
};

TEST_F(Tuning, LeavesThePlanThatPlanWritesAndItReplays) {
  write_spec("BLOCK = [32, 2048, 64]\nGRID = [1, 2]", "[space]\nstart = { BLOCK = 64, GRID = 2 }");
  const Verdicts verdicts = tuned();
  EXPECT_TRUE(verdicts.complete);
  EXPECT_EQ(config_text(verdicts.candidates.at(0).dims), "BLOCK=64 GRID=2");
  EXPECT_EQ(verdicts.excluded.size(), 2U);
  EXPECT_EQ(std::ranges::count_if(verdicts.candidates, &Verdict::checked), 4);

  test::run_ptxtune({"plan", folder_ / "s.toml", "-o", folder_ / "planned"});
  EXPECT_EQ(read_file(folder_ / "out/plan.json"), read_file(folder_ / "planned/plan.json"));
  ASSERT_EQ(test::run_runner({folder_ / "out/plan.json", "-o", folder_ / "again.json"}).status.code, 0);
  EXPECT_EQ(read_verdicts(folder_ / "again.json").plan_digest, verdicts.plan_digest);
}

TEST_F(Tuning, SpendsExactlyItsEvaluationsAndResumesWithoutMeasuring) {
  write_spec("BLOCK = [32, 64, 128, 2048]\nGRID = { from = 1, to = 30 }");
  const Verdicts first = tuned({"--evals", "14"});
  EXPECT_EQ(first.search, (SearchInfo{"model", 14, 0}));
  EXPECT_EQ(first.candidates.size() + first.excluded.size(), 14U);
  EXPECT_EQ(tried(first).size(), 14U);

  const Verdicts again = tuned({"--evals", "14"});
  EXPECT_THAT(again.candidates, testing::UnorderedElementsAreArray(first.candidates));
  EXPECT_THAT(tried(tuned({"--evals", "18"})), testing::IsSupersetOf(tried(first)));
  EXPECT_NE(tried(tuned({"--evals", "14", "--seed", "1"})), tried(first));
}

TEST_F(Tuning, TriesEachPointOnceHoweverManyEvaluationsItHas) {
  write_spec("BLOCK = [32, 64]\nGRID = 1");
  for (const char* strategy : {"exhaustive", "random", "model"}) {
    const Verdicts verdicts = tuned({"--strategy", strategy, "--evals", "100000", "--fresh"});
    EXPECT_EQ(verdicts.candidates.size(), 2U) << strategy;
    EXPECT_TRUE(verdicts.complete) << strategy;
  }
}

TEST_F(Tuning, StopsAtItsBudgetInASpaceThatCannotBeListed) {
  write_spec(
      "BLOCK = [32, 64]\nGRID = [1, 2]\nA = { from = 1, to = 10000 }\nB = { from = 1, to = 10000 }\nC = { from = 1, to "
      "= 10000 }");
  const Captured run = test::run_ptxtune(command({"--budget", "2"}));
  const Verdicts verdicts = read_verdicts(folder_ / "out/verdicts.json");
  EXPECT_EQ(run.status.code, verdicts.best ? 0 : 1) << run.err;
  EXPECT_FALSE(verdicts.complete);
  EXPECT_TRUE(verdicts.budget_exhausted);
  EXPECT_GE(read_plan(folder_ / "out").candidates.size(), verdicts.candidates.size());
}

TEST_F(Tuning, LeavesWholeFilesWhenInterrupted) {
  write_spec("BLOCK = [32, 64]\nGRID = [1, 2]\nA = { from = 1, to = 100000 }");
  for (const auto& [signal, code] : {std::pair(SIGINT, 130), std::pair(SIGTERM, 143)}) {
    fs::remove_all(folder_ / "out");
    Process process(test::program_command("ptxtune", command({"--evals", "100000"})));
    while (!fs::exists(folder_ / "out/plan.json")) ASSERT_FALSE(process.wait_for(std::chrono::milliseconds(20)));
    process.signal(signal);
    EXPECT_EQ(process.wait().code, code);
    const Verdicts verdicts = read_verdicts(folder_ / "out/verdicts.json");
    EXPECT_FALSE(verdicts.complete);
    EXPECT_EQ(verdicts.candidates.at(0).status, Status::kOk);
    EXPECT_GE(read_plan(folder_ / "out").candidates.size(), verdicts.candidates.size());
  }
}

TEST_F(Tuning, SaysPlainlyThatItNeedsAGpu) {
  write_spec("BLOCK = 32\nGRID = 1");
  for (const auto& flags : {std::vector<std::string>{}, {"--arch", "sm_90"}}) {
    const Captured run = test::run_ptxtune(command(flags), {{"CUDA_VISIBLE_DEVICES", "-1"}});
    EXPECT_EQ(run.status.code, 3);
    EXPECT_THAT(run.err, HasSubstr("Measuring needs a GPU"));
    EXPECT_FALSE(fs::exists(folder_ / "out"));
  }
}

TEST_F(Tuning, KeepsTheEarlierPlanWhenTheRunnerRefusesItsOutput) {
  write_spec("BLOCK = 32\nGRID = [1, 2]");
  test::run_ptxtune({"plan", folder_ / "s.toml", "-o", folder_ / "out", "--arch", "sm_80", "--set", "GRID=1"});
  const Plan before = read_plan(folder_ / "out");
  folder_.write("out/verdicts.json", "notes");
  EXPECT_EQ(test::run_ptxtune(command()).status.code, 2);
  EXPECT_EQ(read_file(folder_ / "out/verdicts.json"), "notes");
  EXPECT_EQ(read_plan(folder_ / "out"), before);
}

TEST_F(Tuning, ReplaysItsOwnVerdictsButNotOverThem) {
  write_spec("BLOCK = [32, 64]\nGRID = [1, 2]");
  tuned();
  const auto replay = [&](const char* into) {
    return test::run_ptxtune({"tune", "--replay", folder_ / "out/verdicts.json", "-o", folder_ / into, "--evals", "3"})
        .status.code;
  };
  EXPECT_EQ(replay("out"), 2);
  ASSERT_EQ(replay("replay"), 0);
  EXPECT_TRUE(read_verdicts(folder_ / "replay/verdicts.json").replayed);
  EXPECT_EQ(read_verdicts(folder_ / "replay/verdicts.json").candidates.size(), 3U);
}

TEST_F(Tuning, RunsEveryPartOfASpec) {
  folder_.write("p.cu", R"(struct Job { char unused; const int* in; long long bias; };
namespace table { __constant__ int factors[2]; }
template <int kSkew> __global__ void part(int* sums, Job job, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&sums[threadIdx.x], job.in[i] * table::factors[1] + job.bias + kSkew);
}
__global__ void total(int* out, const int* sums, int n) {
  for (int i = 1; i < n; ++i) out[i] = i;
  out[0] = 0;
  for (int i = 0; i < n; ++i) out[0] += sums[i];
}
__global__ void known(int* out) { out[0] = 3 * (1 + 99) * 99 / 2 + 5 * 99; })");
  folder_.write("s.toml", R"([kernel]
name = "sum"
source = "p.cu"
[space.dims]
SKEW = [1, 0]
BLOCK = [32, 64]
[buffers]
in = { type = "i32", len = 100, role = "in", init = "iota" }
sums = { type = "i32", len = "BLOCK", role = "scratch" }
out = { type = "i32", len = "BLOCK", role = "out" }
[[launch]]
entry = "part<SKEW>"
blocks_per_sm = 1
block = "BLOCK"
fills = ["sums"]
symbols = { "table::factors" = { i32 = [2, 3] } }
args = ["sums", { struct = [{ i8 = 0 }, { buffer = "in", offset = 1 }, { i64 = 5 }] }, { i32 = 99 }]
[[launch]]
entry = "total"
grid = 1
block = 1
args = ["out", "sums", { i32 = "BLOCK" }]
[check]
reference = { entry = "known", grid = 1, block = 1, args = ["out"] }
count = { out = 1 }
[measure]
batch = 1
repeats = 5
)");
  const Verdicts verdicts = tuned();
  ASSERT_EQ(verdicts.candidates.size(), 4U);
  for (const Verdict& verdict : verdicts.candidates) {
    const bool skewed = verdict.dims.at("SKEW") == DimValue(std::int64_t{1});
    EXPECT_EQ(verdict.status, skewed ? Status::kWrongResult : Status::kOk) << verdict.detail;
  }
}

TEST_F(Tuning, ItsShardsMerge) {
  write_spec("BLOCK = [32, 2048, 64]\nGRID = [1, 2]");
  for (const std::string shard : {"0", "1"}) {
    tuned({"--shard", shard + "/2"});
    fs::rename(folder_ / "out", folder_ / shard);
  }
  const Captured merge = test::run_ptxtune({"merge", folder_ / "0", folder_ / "1", "-o", folder_ / "all.json"});
  ASSERT_EQ(merge.status.code, 0) << merge.err;
  EXPECT_EQ(tried(read_verdicts(folder_ / "all.json")).size(), 6U);
}

TEST_F(Tuning, OnlyNeedsAnIdOfTheSpace) {
  write_spec("BLOCK = [32, 64]\nGRID = 1\nTYPO = [1, 2]");
  const Captured unknown = test::run_ptxtune(command({"--only", "c1-nonsense"}));
  EXPECT_EQ(unknown.status.code, 2);
  EXPECT_THAT(unknown.err, HasSubstr("no candidate with that ID"));
  EXPECT_THAT(unknown.err, HasSubstr("TYPO changes neither"));
  const std::string id = config_id("twice", {{"BLOCK", 64}, {"GRID", 1}, {"TYPO", 2}});
  EXPECT_EQ(tuned({"--only", id}).best, id);
}

}  // namespace
}  // namespace ptxtune::tune
