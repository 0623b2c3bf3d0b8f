#include <map>

#include "base/files.hpp"
#include "formats/plan_files.hpp"
#include "formats/serialize.hpp"
#include "planner/output_folder.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"
#include "support/schemas.hpp"

namespace ptxtune::planner {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr std::string_view kFillSource = R"(__global__ void __launch_bounds__(512) fill(int* out, int n) {
  static_assert(MODE != 1, "mode one");
  __shared__ int staged[MODE == 2 ? 16384 : 1024];
  staged[threadIdx.x] = n;
  if (MODE != 3 || threadIdx.x < 32) __syncthreads();
  out[threadIdx.x] = staged[(threadIdx.x + n) % blockDim.x];
})";

class Planning : public testing::Test {
 protected:
  void write_spec(const std::string& dims, const std::string& more = "", const std::string& scalar = "i32") {
    folder_.write("fill.cu", kFillSource);
    folder_.write("s.toml", fmt::format(R"([kernel]
name = "fill"
source = "fill.cu"
[space.dims]
{}
[buffers]
out = {{ type = "i32", len = 1024, role = "out" }}
[[launch]]
grid = 1
block = "BLOCK"
args = ["out", {{ {} = 7 }}]
{})",
                                        dims, scalar, more));
  }

  Captured plan(std::vector<std::string> flags = {}, const test::Environment& environment = {}) {
    flags.insert(flags.begin(), {"plan", folder_ / "s.toml", "-o", folder_ / "out"});
    return test::run_ptxtune(flags, environment);
  }

  Plan planned(const std::vector<std::string>& flags = {}, const test::Environment& environment = {}) {
    const Captured run = plan(flags, environment);
    EXPECT_EQ(run.status.code, 0) << run.err;
    return read_plan(folder_ / "out");
  }

  std::string refusal(int code, const std::vector<std::string>& flags = {}, const test::Environment& environment = {}) {
    const Captured run = plan(flags, environment);
    EXPECT_EQ(run.status.code, code) << run.err;
    return run.err;
  }

  /// A spec of k.ptx, whose entry has no parameters.
  void write_ptx_spec(const std::string& target, const std::string& entry, const std::string& rest) {
    folder_.write("k.ptx", fmt::format(".version 9.3\n.target {}\n.address_size 64\n.entry k() {}\n", target, entry));
    folder_.write("s.toml", "[kernel]\nname = \"k\"\nptx = \"k.ptx\"\n[[launch]]\nblock = 32\nargs = []\n" + rest);
  }

  /// Empty when the spec's one configuration is planned.
  std::string limit_passed() {
    plan();
    const Plan plan = read_plan(folder_ / "out");
    if (plan.excluded.empty()) return "";
    EXPECT_EQ(plan.excluded[0].status, Exclusion::kOverLimit);
    return plan.excluded[0].detail;
  }

  std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> found;
    for (const auto& entry : fs::recursive_directory_iterator(folder_ / "out")) {
      if (entry.is_regular_file()) found[entry.path().lexically_relative(folder_ / "out")] = read_file(entry);
    }
    return found;
  }

  test::TempDir folder_;
};

TEST_F(Planning, ListsWhatItCannotUseAndGoesOn) {
  write_spec("MODE = [1, 2, 3, 0]\nBLOCK = [64, 1024, 2048]");
  const Plan plan = planned();
  EXPECT_EQ(test::plan_violations(read_file(folder_ / "out/plan.json")), "");
  std::map<std::string, std::string> reasons;
  for (const Excluded& one : plan.excluded)
    reasons[config_text(one.dims)] = fmt::format("{}: {}", name_of(one.status), one.detail);
  EXPECT_EQ(reasons.size(), 11U);
  EXPECT_THAT(reasons["BLOCK=64 MODE=1"], AllOf(HasSubstr("compile_error: fill.cu(2)"), HasSubstr("mode one")));
  EXPECT_THAT(reasons["BLOCK=64 MODE=2"], HasSubstr("over_limit: static shared memory is 65536"));
  EXPECT_THAT(reasons["BLOCK=64 MODE=3"], AllOf(HasSubstr("refused: "), HasSubstr("fill.cu:5")));
  EXPECT_THAT(reasons["BLOCK=1024 MODE=0"], AllOf(HasSubstr("over_limit: "), HasSubstr("512")));
  EXPECT_THAT(reasons["BLOCK=2048 MODE=0"], HasSubstr("over_limit: block x is 2048"));
  ASSERT_EQ(plan.candidates.size(), 1U);
  EXPECT_EQ(plan.candidates[0].gate.verdict, GateVerdict::kClean);
  EXPECT_EQ(plan.candidates[0].launches[0].entry, "_Z4fillPii");
  EXPECT_EQ(plan.reference, (Reference{Reference::Kind::kFirst, plan.candidates[0]}));
  EXPECT_GE(plan.min_driver, 525U);
}

TEST_F(Planning, KeepsUnsafeCandidatesOnRequestButNotAsTheReference) {
  write_spec("MODE = 3\nBLOCK = [64, 32]");
  const Plan plan = planned({"--allow-unsafe", "to see"});
  EXPECT_EQ(plan.allow_unsafe_reason, "to see");
  EXPECT_TRUE(plan.candidates.at(0).unsafe_candidate);
  EXPECT_EQ(plan.reference, (Reference{Reference::Kind::kFirst, plan.candidates.at(1)}));
}

TEST_F(Planning, GivesTheSameBytesAnywhereAndStoresEqualPtxOnce) {
  write_spec("MODE = [0, 4]\nBLOCK = [32, 64]");
  planned({"-j", "1"}, {{"XDG_CACHE_HOME", folder_ / "cache"}});
  const auto first = files();
  EXPECT_EQ(first.size(), 2U);

  const test::TempDir elsewhere;
  for (const char* name : {"s.toml", "fill.cu"}) fs::copy(folder_ / name, elsewhere / name);
  for (const std::string& cache : {elsewhere / "cache", folder_ / "cache", elsewhere / "s.toml"}) {
    fs::remove_all(folder_ / "out");
    test::run_ptxtune({"plan", elsewhere / "s.toml", "-o", folder_ / "out", "-j", "3"}, {{"XDG_CACHE_HOME", cache}});
    EXPECT_EQ(files(), first) << cache;
  }
}

TEST_F(Planning, RemovesItsOwnStaleFilesOnly) {
  write_spec("MODE = 0\nBLOCK = 32");
  folder_.write("out/ptx/0123456789abcdef.ptx", "mine");
  const std::string old_ptx = planned({"--arch", "sm_80"}).candidates.at(0).launches[0].ptx;
  planned({"--arch", "sm_90a"});
  EXPECT_FALSE(files().contains(old_ptx));
  EXPECT_EQ(files()["ptx/0123456789abcdef.ptx"], "mine");
}

TEST_F(Planning, LeavesTheEarlierPlanWhenItFails) {
  write_spec("MODE = 0\nBLOCK = 32");
  planned();
  const auto before = files();
  write_spec("MODE = [3, 0]\nBLOCK = 32", "shared_bytes = \"3 / MODE\"");
  EXPECT_THAT(refusal(2, {"--arch", "sm_80"}), HasSubstr("MODE=0"));
  EXPECT_EQ(files(), before);
}

TEST_F(Planning, RefusesAFolderThatIsNotItsOwn) {
  write_spec("MODE = 0\nBLOCK = 32");
  {
    const OutputFolder in_use(folder_ / "out");
    EXPECT_THAT(refusal(2), HasSubstr("another run"));
  }
  folder_.write("out/plan.json", "{\"holiday\": true}");
  EXPECT_THAT(refusal(2), HasSubstr("left as it is"));
  EXPECT_EQ(read_file(folder_ / "out/plan.json"), "{\"holiday\": true}");
}

TEST_F(Planning, StopsAtFaultsOfTheSpec) {
  write_spec("MODE = 0\nBLOCK = 32", "", "i64");
  EXPECT_THAT(refusal(2), AllOf(HasSubstr("s.toml:9:1"), HasSubstr("8 bytes"), HasSubstr(" 4")));
  write_spec("MODE = 0\nBLOCK = 32", "entry = \"filll\"");
  EXPECT_THAT(refusal(2), HasSubstr("did you mean 'fill'"));
  write_spec("MODE = 0\nBLOCK = 32", "[check]\nreference = { MODE = 1 }");
  EXPECT_THAT(refusal(2), AllOf(HasSubstr("the reference does not compile"), HasSubstr("mode one")));
  write_spec("MODE = { from = 1, to = 1000 }\nBLOCK = { from = 1, to = 1000 }");
  EXPECT_THAT(refusal(2), HasSubstr("--evals"));
  EXPECT_FALSE(fs::exists(folder_ / "out"));
}

TEST_F(Planning, SaysNoWhenNothingIsLeft) {
  write_spec("MODE = 1\nBLOCK = 32");
  EXPECT_THAT(refusal(1), HasSubstr("mode one"));
}

TEST_F(Planning, TakesTheArchitectureFromFlagThenGpuThenDefault) {
  write_spec("MODE = 0\nBLOCK = 32");
  EXPECT_EQ(planned({"--arch", "sm_90a"}).arch, "sm_90a");
  EXPECT_EQ(planned({}, {{"FAKE_CUDA_DEVICES", "a100"}}).arch, "sm_80");
  EXPECT_THAT(plan({}, {{"FAKE_CUDA_DEVICES", "none"}}).err, HasSubstr("warning: no GPU found"));
  EXPECT_EQ(read_plan(folder_ / "out").arch, "sm_75");
  EXPECT_THAT(refusal(2, {"--arch", "sm_11"}), HasSubstr("sm_11"));
}

TEST_F(Planning, NeedsNoCompilerForSuppliedPtx) {
  write_spec("MODE = 0\nBLOCK = 32");
  const test::Environment no_compiler{{"PTXTUNE_NVRTC", folder_ / "missing"}};
  EXPECT_THAT(refusal(3, {}, no_compiler), HasSubstr("PTXTUNE_NVRTC"));
  fs::copy(folder_.path() / "out" / planned({"--arch", "sm_80"}).candidates.at(0).launches[0].ptx,
           folder_ / "fill.ptx");

  write_spec("BLOCK = { from = 1, to = 512 }");
  std::string text = read_file(folder_ / "s.toml");
  const std::string source = "source = \"fill.cu\"";
  folder_.write("s.toml", text.replace(text.find(source), source.size(), "ptx = \"fill.ptx\""));
  const Plan plan = planned({}, no_compiler);
  EXPECT_EQ(plan.candidates.size(), 512U);
  EXPECT_EQ(plan.arch, "sm_80");
  EXPECT_EQ(plan.compiler, "");
}

TEST_F(Planning, SpaceListsAndCounts) {
  write_spec("MODE = [true, \"a b\"]\nBLOCK = [32, 64]");
  EXPECT_EQ(test::run_ptxtune({"space", "--set", "BLOCK=8", folder_ / "s.toml"}).out,
            "BLOCK=8 MODE=true\nBLOCK=8 MODE=a b\n");
  EXPECT_EQ(test::run_ptxtune({"space", folder_ / "s.toml", "--count"}).out, "4\n");
}

TEST_F(Planning, WarnsOfADimensionThatChangesNothing) {
  write_spec("MODE = [0, 3]\nBLOCK = [16, 32]\nBLOK = [1, 2]");
  EXPECT_THAT(plan().err, AllOf(HasSubstr("BLOK changes neither"), testing::Not(HasSubstr("MODE changes")),
                                testing::Not(HasSubstr("BLOCK changes"))));
}

TEST_F(Planning, AnInputThatIsSizedPerCandidateIsPartOfTheInputsDigest) {
  const auto digest = [&](const std::string& blocks, const std::string& init) {
    write_spec("MODE = 0\nBLOCK = " + blocks,
               fmt::format("[buffers.extra]\ntype = \"f32\"\nlen = \"BLOCK\"\nrole = \"in\"\ninit = \"{}\"", init));
    return inputs_digest(planned(), PlanFolder(folder_ / "out"));
  };
  EXPECT_NE(digest("[32, 64]", "random"), digest("[32, 64]", "zeros"));
  EXPECT_EQ(digest("[32, 64]", "random"), digest("[64, 128]", "random"));
}

TEST_F(Planning, ValidateMatchesASpecWithItsPtx) {
  const auto complaint = [&](const std::string& parameters, const std::string& entry = "k") {
    folder_.write("k.ptx", fmt::format(".version 7.0\n.target sm_75\n.address_size 64\n.entry {}({}) {{ ret; }}\n",
                                       entry, parameters));
    folder_.write("s.toml",
                  "[kernel]\nname = \"k\"\nptx = \"k.ptx\"\n[[launch]]\nentry = \"k\"\ngrid = 1\nblock = 1\nargs = [{ "
                  "i32 = 1 }]");
    return test::run_ptxtune({"validate", folder_ / "s.toml"}).err;
  };
  EXPECT_EQ(complaint(".param .u32 n"), "");
  EXPECT_THAT(complaint(".param .u64 n"), HasSubstr("s.toml: launch 1: "));
  EXPECT_THAT(complaint(".param .u32 n", "other"), HasSubstr("no kernel 'k'"));
}

TEST_F(Planning, ReadsNewerPtxAndNamesItsDriver) {
  write_ptx_spec("sm_90",
                 R"(.language "ptx" .minperctamemory 64 { .shared .u32 a[4]; st.shared.u32 a[2], 1; bar.sync 0; })",
                 "grid = 1");
  const Plan plan = planned();
  EXPECT_EQ(plan.min_driver, 610U);
  EXPECT_EQ(plan.candidates.at(0).gate.verdict, GateVerdict::kClean);
}

TEST_F(Planning, OnlyCodeForOneArchitectureMayHaveMoreStaticSharedMemory) {
  const std::string body = "{ .shared .b8 tile[65536]; ret; }";
  write_ptx_spec("sm_100f", body, "grid = 1");
  EXPECT_THAT(limit_passed(), HasSubstr("the limit is 49152"));
  write_ptx_spec("sm_100a", body, "grid = 1");
  EXPECT_EQ(limit_passed(), "");
}

TEST_F(Planning, ALaunchMustSuitItsKernelsClusters) {
  const auto limit = [&](const std::string& directives, const std::string& launch) {
    write_ptx_spec("sm_90", directives + " { ret; }", launch);
    return limit_passed();
  };
  const std::string three = ".explicitcluster .reqnctapercluster 3, 1, 1";
  EXPECT_THAT(limit(three, "grid = 16"), AllOf(HasSubstr("grid x is 16"), HasSubstr("__cluster_dims__")));
  EXPECT_EQ(limit(three, "grid = 15"), "");
  EXPECT_EQ(limit(three, "grid = 15\ncluster = 3"), "");
  EXPECT_EQ(limit(three, "blocks_per_sm = 1"), "");
  EXPECT_THAT(limit(three, "grid = 15\ncluster = 5"), HasSubstr("not 5x1x1"));
  EXPECT_THAT(limit(".reqnctapercluster 1, 2", "grid = [2, 3]"), HasSubstr("grid y is 3"));
  EXPECT_EQ(limit(three + " .reqntid 32 .blocksareclusters", "grid = 16"), "");
  EXPECT_THAT(limit(".maxclusterrank 4", "grid = [4, 2]\ncluster = [4, 2]"), HasSubstr("at most 4 blocks"));
  EXPECT_EQ(limit(".maxclusterrank 4", "grid = 4\ncluster = 4"), "");
  EXPECT_THAT(limit(".explicitcluster", "grid = 4"), HasSubstr("give the launch a 'cluster'"));
  EXPECT_EQ(limit(".explicitcluster", "grid = 4\ncluster = 2"), "");
}

TEST_F(Planning, APlanThatCouldNotBeReadReplacesNothing) {
  write_ptx_spec("sm_90", "{ ret; }", "grid = \"n\"\n[problem]\nn = [1, 2]");
  ASSERT_EQ(plan().status.code, 0);
  const auto before = files();
  const SweepPlan sweep = read_if_sweep_plan(folder_ / "out").value_or(SweepPlan{});
  Plan small = read_plan(folder_ / "out/plan.n=1.json");
  small.compiler = "another";
  Plan large = small;
  large.candidates.resize(100, small.candidates.at(0));
  Plan deep = small;
  for (int level = 0; level <= kMaxNesting; ++level) deep.workload = Json::array({deep.workload});

  const auto error_of = [&](const std::vector<Plan>& plans) {
    OutputFolder output(folder_ / "out", 20'000);
    output.store_code("new code", ".ptx");
    return test::input_error_of([&] { output.write(sweep, plans); });
  };
  EXPECT_THAT(error_of({large}), AllOf(HasSubstr("plan.json: "), HasSubstr("at most 20000"), HasSubstr("--evals")));
  EXPECT_THAT(error_of({small, large}), HasSubstr("plan.n=2.json: "));
  EXPECT_THAT(error_of({deep}), HasSubstr("nested deeper"));
  EXPECT_EQ(files(), before);
}

TEST_F(Planning, ASweepWhoseListCouldNotBeReadIsBadInput) {
  write_ptx_spec(
      "sm_90", "{ ret; }",
      fmt::format("grid = \"n\"\n[problem]\nn = {{ from = 1, to = 80 }}\nnote = \"{}\"", std::string(60'000, 'x')));
  EXPECT_THAT(refusal(2), HasSubstr("sweep fewer problems"));
  EXPECT_FALSE(fs::exists(folder_ / "out"));
}

TEST_F(Planning, LogsAnEdgeListsFirstRowAndWarnsOfAnEmptyOne) {
  folder_.write("s.toml", read_file(test::source_dir() / "plans/resident-tc.toml"));
  const auto log_of = [&](const std::string& edges) {
    folder_.write("graphs/streets.tsv", edges);
    const Captured run = test::run_ptxtune({"validate", folder_ / "s.toml"});
    EXPECT_EQ(run.status.code, 0) << run.err;
    return run.err;
  };
  EXPECT_THAT(log_of("0 1\n5 6\n6 7\n"), AllOf(HasSubstr("streets.tsv: 3 rows; the first, on line 1, is: 0, 1"),
                                               testing::Not(HasSubstr("warning"))));
  for (const char* empty : {"", "from,to\n", "# none\n"})
    EXPECT_THAT(log_of(empty), AllOf(HasSubstr("warning"), HasSubstr("the relation 'edge' is empty")));
}

}  // namespace
}  // namespace ptxtune::planner
