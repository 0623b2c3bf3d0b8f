#include <sstream>

#include "formats/plan_files.hpp"
#include "formats/results.hpp"
#include "report/serving.hpp"
#include "shipped_case.hpp"

namespace ptxtune::test {
namespace {

using testing::StartsWith;

/// What twice.toml's kernels are found to serve, and what its launcher makes of that.
class Served : public ShippedCase {
 protected:
  static std::string right_by(std::int64_t width) { return "right " + config_id("twice", {{"WIDTH", width}}); }

  void change(const std::string& from, const std::string& to) { replace(from, to, "twice.toml"); }
  void add(const std::string& text) { folder.write("twice.toml", read_file(folder / "twice.toml") + text + "\n"); }
  /// WIDTH = 1 is slow.
  void write_body(const std::string& body, const std::string& before = "") {
    folder.write("twice.cu", fmt::format(R"({}
extern "C" __global__ void twice(float* y, const float* x, float factor, int count) {{
  const int first = blockIdx.x * 32 + threadIdx.x;
  {}
  if (WIDTH == 1) __nanosleep(20000);
}})",
                                         before, body));
  }

  /// In the order of the table.
  Words served(const Words& settings = {}) {
    measure("twice.toml", settings);
    const Results results = read_results(folder / "out");
    Words texts;
    for (const Service* service : report::services_of(results)) texts.push_back(report::serves_text(*service));
    for (std::size_t p = 0; p < results.runs.size(); ++p)
      EXPECT_EQ(verdicts_violations(read_file(results.verdicts_file(p))), "");
    return texts;
  }

  void build_caller(Words definitions = {}, const Words& more_results = {}) {
    export_as("launcher", more_results);
    definitions.insert(definitions.begin(), {"c++", "-std=c++17", "twice.cc"});
    build(std::move(definitions));
  }

  Words calls(Words arguments, Environment environment = {}) {
    std::istringstream output(program_output(std::move(arguments), std::move(environment)));
    Words lines;
    for (std::string line; std::getline(output, line);) lines.push_back(line);
    return lines;
  }
};

TEST_F(Served, TheCacheIsSplitAsItWasMeasured) {
  if (on_real_gpu()) GTEST_SKIP() << "only the fake driver tells";
  add("prefer_shared = true");
  measure("twice.toml", {});
  const Environment logged{{"FAKE_CUDA_LOG", folder / "log"}};
  EXPECT_EQ(run_runner({folder / "out/plan.json", "-o", folder / "again"}, logged).status.code, 0);
  EXPECT_THAT(read_file(folder / "log"), HasSubstr("prefer_shared"));
  fs::remove(folder / "log");
  build_caller();
  EXPECT_THAT(calls({"256"}, logged), ElementsAre(HasSubstr("right")));
  EXPECT_THAT(read_file(folder / "log"), HasSubstr("prefer_shared"));
}

TEST_F(Served, AVectorKernelGetsWhatItPassedAndStartTheRest) {
  EXPECT_THAT(served({"n=256,1001,1024"}),
              ElementsAre("n from 4 to 1,024, a multiple of 4; x aligned to 16; y aligned to 16", "any n"));
  EXPECT_THAT(run.out,
              AllOf(HasSubstr("a multiple of 4; x aligned to 16"), HasSubstr("failed with n=258: wrote past the end")));
  EXPECT_EQ(plan_violations(read_file(folder / "out/plan.n=256.json")), "");
  EXPECT_THAT(export_as("launcher"), HasSubstr("WIDTH=4 serves n from 4 to 1,024, a multiple of 4"));
  build_caller();
  EXPECT_THAT(calls({"256", "512,4", "1000,0,-3", "1001", "514", "2048", "1024,1", "516,2"}),
              ElementsAre(right_by(4), right_by(4), right_by(4), right_by(1), right_by(1), right_by(1),
                          StartsWith("right"), StartsWith("right")));

  export_as("header");
  folder.write("use.cc", R"(#include "tuned.h"
static_assert(twice_select("", 90, 512)->dim_WIDTH == 4 && twice_select("", 90, 514)->dim_WIDTH == 1);
static_assert(twice_select_aligned("", 90, 16, 256)->dim_WIDTH == 4 && twice_select_aligned("", 90, 8, 256)->dim_WIDTH == 1);
static_assert(twice_select_aligned("", 90, 2, 256) == nullptr && twice_select("", 90, 1LL << 31) == nullptr);
static_assert(TWICE_0_PROBLEM_factor == 2 && twice_configs[0].tuned_alignment == 16);
int main() {})");
  build({"c++", "-std=c++17", "use.cc"});
}

TEST_F(Served, WithoutStartTheRestIsRefusedWithASentence) {
  change("start = { WIDTH = 1 }", "");
  served();
  build_caller();
  EXPECT_THAT(calls({"512", "514", "512,1"}),
              ElementsAre(right_by(4),
                          "No kernel serves this call with n = 514: it would take n from 4 to 1,024, a multiple of 4.",
                          "No kernel serves this call with n = 512: it would take x aligned to 16."));
  if (on_real_gpu()) return;
  EXPECT_THAT(calls({"512"}, {{"FAKE_CUDA_DEVICES", "a100"}}),
              ElementsAre(HasSubstr("No kernel was tuned for this GPU")));
}

TEST_F(Served, ASlowStartIsAuditedBeforeItStandsIn) {
  served({"n=512"});
  EXPECT_THAT(export_as("header"), HasSubstr("WIDTH=1 (start) serves any n"));
  write_body("for (int i = first; i < count; i += 64) y[i] = factor * (WIDTH == 1 ? fabsf(x[i]) : x[i]);");
  add("[check]\nreference = { WIDTH = 4 }");
  EXPECT_THAT(served(), ElementsAre("n from 1 to 1,024"));
  EXPECT_THAT(export_as("launcher"), Not(HasSubstr("start")));
}

TEST_F(Served, ALaunchOfOtherSizesCountsForTheAlignment) {
  folder.write("twice.cu", read_file(folder / "twice.cu") +
                               "__global__ void plain(float* y, const float* x, int count) { for (int i = threadIdx.x; "
                               "i < count; i += 32) y[i] = 2 * x[i]; }\n");
  change("factor = 2.0", "");
  change("{ f32 = \"factor\" }", "{ f32 = 2 }");
  add("when = \"n >= 512\"\n[[launch]]\nwhen = \"n < 512\"\nentry = \"plain\"\ngrid = 1\nblock = 32\nargs = [\"y\", "
      "\"x\", { i32 = \"n\" }]");
  EXPECT_THAT(served(), ElementsAre("any n", HasSubstr("a multiple of 4; x aligned to 16")));
}

TEST_F(Served, StartIsTriedWithAllItsConstantsAtOnce) {
  write_body(R"(const int row = blockIdx.y * count, whole = count / 4;
  for (int i = first; i < whole; i += 64) ((float4*)(y + row))[i] = ((const float4*)(x + row))[i];
  if (4 * whole + first < count) y[row + 4 * whole + first] = x[row + 4 * whole + first];)");
  change("factor = 2.0", "factor = 2.0\nm = 1");
  change("grid = 2", "grid = [2, \"m\"]");
  for (int buffer = 0; buffer < 2; ++buffer) change("len = \"n\"", "len = \"m * n\"");
  EXPECT_THAT(served({"WIDTH=1"}), ElementsAre(StartsWith("any m; any n that is a multiple of 4;")));
}

TEST_F(Served, OnlyKeepsWhatWasFound) {
  const Words before = served();
  const std::string id = config_id("twice", {{"WIDTH", std::int64_t{4}}});
  ASSERT_EQ(run_runner({folder / "out", "--only", id, "-o", folder / "out/sweep.json"}).status.code, 0);
  EXPECT_THAT(export_as("launcher"), AllOf(HasSubstr(before.at(0)), Not(HasSubstr("no probes"))));
}

TEST_F(Served, StartLosesWhatItFails) {
  change("start = { WIDTH = 1 }", "start = { WIDTH = 4 }");
  EXPECT_THAT(served(), ElementsAre("any n that is a multiple of 4; x aligned to 16; y aligned to 16"));
  write_body(
      "__shared__ float all[1024]; for (int i = first; i < min(count, 1024); i += 64) y[i] = all[i] = factor * x[i];");
  EXPECT_THAT(served(), ElementsAre("n up to 1,024"));
}

TEST_F(Served, AConstantThatWasNotSweptIsStartsAlone) {
  EXPECT_THAT(served({"n=512"}), ElementsAre("only what was tuned; x aligned to 16; y aligned to 16", "any n"));
  change("n = [256, 1024]", "n = { tuned = 512, range = [64, 4000] }");
  EXPECT_THAT(served(), ElementsAre(StartsWith("n from 64 to 4,000, a multiple of 4;"), "any n"));
}

TEST_F(Served, OneThatAdaptsToItsAlignmentIsTriedWithEachBufferAlone) {
  write_body(R"(if (WIDTH == 4 && (unsigned long long)x % 16 == 0 && count % 4 == 0) {
    for (int i = first; i < count / 4; i += 64) {
      const float4 v = ((const float4*)x)[i];
      ((float4*)y)[i] = {factor * v.x, factor * v.y, factor * v.z, factor * v.w};
    }
  } else {
    for (int i = first; i < count; i += 64) y[i] = factor * x[i];
  })");
  EXPECT_THAT(served(), ElementsAre("n from 1 to 1,024; y aligned to 16", "any n"));
}

TEST_F(Served, AStrayReadThatIsNotUsedCounts) {
  write_body(
      "for (int i = first; i < (count + WIDTH - 1) / WIDTH * WIDTH; i += 64) { const float v = ((const volatile "
      "float*)x)[i]; if (i < count) y[i] = factor * v; }");
  EXPECT_THAT(served(), ElementsAre("n from 4 to 1,024, a multiple of 4", "any n"));
}

/// One thread adds up x. WIDTH = 4 leaves out what is left over, and only that shows it.
class ServedSum : public Served {
 protected:
  void SetUp() override {
    Served::SetUp();
    write_sum("WIDTH");
    change(R"(y = { type = "f32", len = "n")", R"(y = { type = "f32", len = 1)");
  }
  void write_sum(const std::string& unit) {
    write_body(fmt::format("if (first == 0) {{ float sum = 0; for (int i = 0; i < count / {0} * {0}; ++i) sum += x[i]; "
                           "*y = factor * sum; }}",
                           unit),
               R"(extern "C" __global__ void plain(float* y, const float* x, float factor, int count) {
  float sum = 0;
  for (int i = 0; i < count; ++i) sum += x[i];
  *y = factor * sum;
})");
  }
};

TEST_F(ServedSum, ALostTailShowsAtSmallSizesWhereTheToleranceHidesItAtLargerOnes) {
  add("[check]\nrtol = 0.05");
  EXPECT_THAT(served(), ElementsAre("n from 4 to 1,024, a multiple of 4", "any n"));
}

TEST_F(ServedSum, AnUnnamedReferenceDoesNotVouchForItself) {
  change("start = { WIDTH = 1 }", "");
  change("WIDTH = [1, 4]", "WIDTH = [4, 1]");
  EXPECT_THAT(served(), ElementsAre("n from 4 to 1,024, a multiple of 4"));
}

TEST_F(ServedSum, AReferenceKernelShowsWhatAllConfigurationsLose) {
  write_sum("8");
  add("[check]\nreference = { entry = \"plain\", grid = 1, block = 1 }");
  EXPECT_THAT(served(), ElementsAre("n from 8 to 1,024, a multiple of 8", "any n that is a multiple of 8"));
}

TEST_F(ServedSum, SoDoesAReferenceCommand) {
  write_sum("8");
  replace("*y = factor * sum; }\n", "*y = 2 * sum; }\n", "twice.cu");
  folder.write("sum.py", R"(import array, json, struct, sys
inputs, outputs = sys.argv[1:]
problem = json.load(open(inputs + "/problem.json"))
x = array.array("f", open(inputs + "/x.npy", "rb").read()[-4 * problem["n"]:])
header = b"{'descr': '<f8', 'fortran_order': False, 'shape': (1,), }".ljust(117) + b"\n"
open(outputs + "/y.npy", "wb").write(b"\x93NUMPY\1\0\x76\0" + header + struct.pack("d", problem["factor"] * sum(x)))
)");
  add(R"([check]
reference = { command = ["python3", "-S", "sum.py"] })");
  EXPECT_THAT(served(), ElementsAre("n from 8 to 1,024, a multiple of 8; only the tuned floats",
                                    "any n that is a multiple of 8; only the tuned floats"));
  EXPECT_EQ(plan_violations(read_file(folder / "out/plan.n=256.json")), "");
  fs::remove(folder / ("out/" + read_plan(folder / "out/plan.n=256.json").probes.expected.back().files.at("y")));
  EXPECT_THAT(run_runner({folder / "out", "-o", folder / "again"}).err, HasSubstr("probes.expected"));
}

TEST_F(Served, AReferenceCommandThatHangsAtAProbeIsGivenUp) {
  folder.write("twice.sh", R"(grep -q '"n": 256' "$1/problem.json" || exec sleep 600
cp "$1/x.npy" "$2/y.npy")");
  change("factor = 2.0", "factor = 1.0");
  add("[check]\nreference = { command = [\"sh\", \"twice.sh\"] }");
  EXPECT_THAT(served({"n=256"}), testing::Contains(StartsWith("any n")));
  EXPECT_THAT(run.err, HasSubstr("the reference command does not end at"));
}

TEST_F(Served, IndexesFollowTheSizeThatIsProbed) {
  write_body("for (int i = first; i < count; i += 64) y[i] = factor + ((const int*)x)[((const int*)x)[i]];");
  change(R"(x = { type = "f32", len = "n", role = "in", init = "random" })",
         R"(x = { type = "i32", len = "n", role = "in", init = { random = [0, "n"] } })");
  EXPECT_THAT(served(), ElementsAre("n from 1 to 1,024", "any n"));
}

TEST_F(Served, AKernelThatPassesOverAFloatKeepsToItsTunedValue) {
  write_body("for (int i = first; i < count; i += 64) y[i] = (WIDTH == 4 ? 2 : factor) * x[i];");
  EXPECT_THAT(served(), ElementsAre("n from 1 to 1,024; only the tuned floats", "any n"));
  build_caller();
  EXPECT_THAT(calls({"256", "256,0,3"}), ElementsAre(right_by(4), right_by(1)));
}

TEST_F(Served, DerivedConstantsAreWorkedOutAndUntimedLaunchesRun) {
  change("factor = 2.0",
         "factor = 2.0\nway = \"all\"\nhalf = \"n / 2 if way == 'all' else n / 4\"\ncount = \"6 * half\"");
  for (int buffer = 0; buffer < 2; ++buffer) change("len = \"n\"", "len = \"count\"");
  change("{ i32 = \"n\" }]", "{ i32 = \"count\" }]");
  folder.write(
      "twice.cu",
      read_file(folder / "twice.cu") +
          "__global__ void finish(float* y, int count) { for (int i = threadIdx.x; i < count; i += 32) y[i] += 1; }\n");
  add("[[launch]]\nentry = \"finish\"\ngrid = 1\nblock = 32\nargs = [\"y\", { i32 = \"count\" }]\ntimed = false");
  served({"way=all,some"});
  build_caller({"-DELEMENTS=problem.n / 2 * 6", "-DEXPECTED=2 * x[i] + 1",
                "-DSET_UP=problem.way = \"all\", problem.count = problem.n == 256 ? 768 : problem.n == 300"});
  EXPECT_THAT(calls({"256", "1024", "512", "35", "300"}),
              ElementsAre(right_by(4), right_by(4), right_by(4), right_by(1),
                          HasSubstr("count = 6 * (n // 2), or 0 to have that worked out")));
}

TEST_F(Served, AnOutputIsGivenItsInitUnlessTheKernelLeavesAPartAlone) {
  write_body("for (int i = first; i < count; i += 64) y[i] += factor * x[i];");
  change("role = \"out\"", "role = \"out\", init = { value = 1.5 }");
  change("init = \"random\"", "init = { random = [1, 2] }");
  served();
  build_caller({"-DEXPECTED=1.5F + 2 * x[i]"});
  EXPECT_THAT(calls({"256", "77"}), Each(StartsWith("right")));

  write_body("for (int i = first; i < count / 2; i += 64) y[i] = factor * x[i];");
  served();
  for (const char* format : {"launcher", "json"}) {
    const Captured refused = try_export(format);
    EXPECT_EQ(refused.status.code, 2);
    EXPECT_THAT(refused.err,
                AllOf(HasSubstr("only a part of 'y'"), HasSubstr("role = \"inout\""), HasSubstr("fills = [\"y\"]")));
  }
  change("role = \"out\"", "role = \"inout\"");
  served();
  build_caller({"-DEXPECTED=i < count / 2 ? 2 * x[i] : kJunk"});
  EXPECT_THAT(calls({"256"}), Each(StartsWith("right")));
}

TEST_F(Served, ATailThatAllLeaveAtItsInitIsNoAnswer) {
  write_body("for (int i = first; i < count / 8 * 8; i += 64) y[i] = factor * x[i];");
  change("role = \"out\"", "role = \"out\", init = \"zeros\"");
  EXPECT_THAT(served(), ElementsAre("n from 8 to 1,024, a multiple of 8", "any n that is a multiple of 8"));
}

TEST_F(Served, ALaunchThatTheGpuDoesNotTakeGoesToTheNextKernel) {
  write_body("for (int i = first; i < count && blockIdx.y == 0; i += 64) y[i] = factor * x[i];");
  change("start = { WIDTH = 1 }", "start = { WIDTH = 4 }");
  change("grid = 2", "grid = [2, \"1 + 70000 * (n == 700)\"]\nshared_bytes = \"300000 * (n == 900)\"");
  served();
  build_caller();
  EXPECT_THAT(calls({"500", "700", "900"}),
              ElementsAre(right_by(4), HasSubstr("a grid along y"), HasSubstr("shared memory")));
  change("start = { WIDTH = 4 }", "start = { WIDTH = 1 }");
  change("(n == 700)", "(n == 700 and WIDTH == 4)");
  change("(n == 900)", "(n == 900 and WIDTH == 4)");
  served();
  build_caller();
  EXPECT_THAT(calls({"700", "900"}), ElementsAre(right_by(1), StartsWith("right")));
}

TEST_F(Served, ASweepWithoutProbesHasEvidenceAtItsTunedSizesAlone) {
  served();
  for (const char* file : {"out/sweep/n=256.json", "out/sweep/n=1024.json"}) {
    Verdicts stored = read_verdicts(folder / file);
    stored.services.clear();
    write_verdicts(folder / file, stored);
  }
  EXPECT_THAT(export_as("launcher"), HasSubstr("2 of 2 kernels had no probes"));
  build_caller();
  EXPECT_THAT(calls({"256", "512", "256,1"}), ElementsAre(right_by(4), right_by(1), StartsWith("right")));
  EXPECT_EQ(served().size(), 2);
}

TEST_F(Served, AFinishedRunIsNotProbedAgain) {
  if (on_real_gpu()) GTEST_SKIP() << "it reads the fake driver's log";
  const Words before = served();
  EXPECT_EQ(ptxtune({"tune", folder / "twice.toml", "-o", folder / "out"}, {{"FAKE_CUDA_LOG", folder / "log"}}), 0);
  EXPECT_THAT(read_file(folder / "log"), Not(HasSubstr("launch twice")));
  EXPECT_EQ(served(), before);
}

TEST_F(Served, EachGpuGetsItsOwnTableAndAnyOtherThePtxOfStart) {
  if (on_real_gpu()) GTEST_SKIP() << "it needs several models";
  served();
  ASSERT_EQ(ptxtune({"tune", folder / "twice.toml", "--set", "n=64,128", "-o", folder / "older"},
                    {{"FAKE_CUDA_DEVICES", "a100"}}),
            0);
  build_caller({}, {folder / "older"});
  EXPECT_THAT(read_file(folder / "tuned.h"),
              HasSubstr("compute capability 9.0. It needs a driver for CUDA 13.0 or later"));
  const auto on = [&](const char* gpu) { return calls({"64", "512"}, {{"FAKE_CUDA_DEVICES", gpu}}); };
  EXPECT_THAT(on("h100"), ElementsAre(right_by(4), right_by(4)));
  EXPECT_THAT(on("h200"), ElementsAre(right_by(4), right_by(4)));
  EXPECT_THAT(on("a100"), ElementsAre(right_by(4), right_by(1)));
  EXPECT_THAT(on("l4"), Each(right_by(1)));
  EXPECT_THAT(on("t4"), Each(right_by(1)));
  EXPECT_THAT(calls({"64"}, {{"FAKE_CUDA_DEVICES", "l4"}, {"FAKE_CUDA_VERSION", "12000"}}),
              ElementsAre(AllOf(HasSubstr("does not load"), HasSubstr("needs a driver for CUDA 1"))));
}

TEST_F(Served, ACooperativeLaunchFillsAGreenContext) {
  if (!on_real_gpu()) GTEST_SKIP() << "the fake driver has no green contexts";
  measure("green.toml", {});
  export_as("launcher");
  build({"c++", "-std=c++17", "green.cc"});
  EXPECT_EQ(program_output(), "32 32 32\n");
}

}  // namespace
}  // namespace ptxtune::test
