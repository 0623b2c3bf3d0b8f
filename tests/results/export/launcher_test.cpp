#include <tuple>

#include "formats/plan_files.hpp"
#include "shipped_case.hpp"

namespace ptxtune::test {
namespace {

class Launcher : public ShippedCase {
 protected:
  void measure_linear(const std::string& rows, const Words& flags = {}, const std::string& in_spec = "m = 256") {
    fs::copy(source_dir() / "plans/linear.cu", folder.path());
    fs::copy(source_dir() / "plans/linear.toml", folder.path());
    replace("m = 256", in_spec, "linear.toml");
    measure("linear.toml", {rows, "n=64", "k=32", "BLOCK_X=16", "TILE_X=1", "TILE_Y=1", "TILE_K=16"}, flags);
  }

  void build_linear(const std::string& input = "out") {
    export_as("launcher", {}, input);
    folder.write("other.cc", "#include \"tuned.h\"\n#include \"tuned.h\"\nauto* other = &linear_launch;\n");
    build({"c++", "-std=c++17", "linear.cc", "other.cc"});
  }

  std::string refusal_of(const Words& flags = {}, const std::string& input = "out") {
    const Captured refused = try_export("launcher", flags, input);
    EXPECT_EQ(refused.status.code, 2) << refused.err;
    EXPECT_EQ(refused.out, "");
    return refused.err;
  }

  [[nodiscard]] std::size_t logged(std::string_view event) const {
    const std::string log = read_file(folder / "log");
    std::size_t count = 0;
    for (std::size_t at = log.find(event); at != log.npos; at = log.find(event, at + 1)) ++count;
    return count;
  }
};

TEST_F(Launcher, ASweepIsRightAtAnySizeFromThreadsAndInGraphs) {
  measure_linear("m=1,16,64");
  const std::size_t kernels = parse_json(try_export("json").out, "table").at("kernels").size();
  build_linear();
  fs::remove_all(folder / "out");
  EXPECT_EQ(program_output({"plain", "1", "2", "15", "16", "17", "40", "63", "64"}), "right\n");
  EXPECT_EQ(program_output({"graph", "64", "7"}), "right\n");
  EXPECT_EQ(program_output({"misuse"}), "right\n");
  EXPECT_EQ(
      program_output({"threads", "1", "3", "16", "16", "33", "64", "64", "50"}, {{"FAKE_CUDA_LOG", folder / "log"}}),
      "right\n");
  if (on_real_gpu()) return;
  EXPECT_EQ(logged("load linear"), kernels);
  EXPECT_EQ(logged("compile linear"), 0);
  EXPECT_EQ(program_output({"devices", "5", "5", "64", "64"}, {{"FAKE_CUDA_DEVICES", "h100,h100"}}), "right\n");
  EXPECT_EQ(program_output({"retry", "9"},
                           {{"FAKE_CUDA_FAIL", "cuModuleGetFunction=2"}, {"FAKE_CUDA_ONCE", folder / "once"}}),
            "right\n");
}

TEST_F(Launcher, ASingleRunServesItsStatedRange) {
  measure_linear("m=16", {"--compiler", "nvcc"}, "m = { tuned = 256, range = [1, 50] }");
  EXPECT_EQ(plan_violations(read_file(folder / "out/plan.json")), "");
  build_linear();
  EXPECT_EQ(program_output({"plain", "16", "5", "50"}), "right\n");
}

TEST_F(Launcher, AKernelGetsWhatTheRunnerWouldGiveIt) {
  if (!on_real_gpu()) replace("HANDLES=0", "HANDLES=1", "echo.toml");
  measure("echo.toml", {"n=8,32"});
  EXPECT_THAT(export_as("launcher"), AllOf(HasSubstr("Each call sets the variable varying"),
                                           HasSubstr("Each call writes the buffer stored"), Not(HasSubstr("fixed"))));
  build({"c++", "-std=c++17", "-O1", "echo.cc"});
  for (const std::string n : {"8", "9", "27"}) {
    measure("echo.toml", {"n=" + n}, {"--save-outputs", folder / "saved"}, "alone");
    const std::string saved = read_file(folder / "saved/y.npy");
    const std::string expected = saved.substr(saved.size() - 50 * sizeof(std::uint64_t));
    EXPECT_EQ(program_output({n}), expected) << n;
    EXPECT_EQ(program_output({n, "graph"}), expected) << n;
  }
}

TEST_F(Launcher, ALaunchThatWasNeverMeasuredIsNotLeftOut) {
  replace("n = 8", "n = { tuned = 8, range = [2, 32] }", "echo.toml");
  measure("echo.toml", {});
  export_as("launcher");
  build({"c++", "-std=c++17", "echo.cc"});
  EXPECT_NE(program_output({"10"}), "none\n");
  EXPECT_EQ(program_output({"11"}), "none\n");
}

TEST_F(Launcher, ThePlanMayBeElsewhere) {
  measure("pick.toml", {"m=8,16"});
  const std::string beside = try_export("launcher").out;
  fs::copy(folder / "out", folder / "plans", fs::copy_options::recursive);
  fs::remove(folder / "out/plan.json");
  EXPECT_THAT(refusal_of(), AllOf(HasSubstr("there is no plan"), HasSubstr("--plan")));
  EXPECT_THAT(beside, HasSubstr("pick_launch("));
  EXPECT_EQ(try_export("launcher", {"--plan", folder / "plans"}).out, beside);
  EXPECT_THAT(try_export("launcher", {"--plan", folder / "plans", "--prefix", "other"}, "out/sweep/m=8.json").out,
              HasSubstr("other_launch("));
  EXPECT_THAT(refusal_of({"--plan", folder / "plans/plan.m=8.json"}), HasSubstr("m=16"));
}

TEST_F(Launcher, WhatWasNotMeasuredIsNotShipped) {
  measure("pick.toml", {});
  Plan plan = read_plan(folder / "out");
  const Plan measured = plan;
  for (Candidate& candidate : plan.candidates) candidate.launches[0].block[0] = 16;
  write_file(folder / "out/plan.json", format_plan(plan));
  EXPECT_THAT(refusal_of(), HasSubstr("measured it"));

  plan = measured;
  plan.formulas = nullptr;
  write_file(folder / "out/plan.json", format_plan(plan));
  EXPECT_THAT(refusal_of(), AllOf(HasSubstr("has no 'formulas'"), HasSubstr("ptxtune tune")));
  measure("pick.toml", {});
  EXPECT_EQ(try_export("launcher").status.code, 0);

  fs::remove_all(folder / "out/code");
  EXPECT_THAT(refusal_of(), HasSubstr("was not kept"));
  measure("pick.toml", {});
  EXPECT_EQ(try_export("launcher").status.code, 0);
  EXPECT_THAT(refusal_of({folder / "out"}), HasSubstr("same GPU and problem"));
}

TEST_F(Launcher, FormulasThatDoNotGiveTheMeasuredLaunchAreRefused) {
  measure("echo.toml", {"n=32"});
  const Plan measured = read_plan(folder / "out");
  const std::vector<std::tuple<std::string, Json, std::string>> edits{
      {"/launches/0/grid/0", "n // 3", "'launches[0].grid' would be [10,1,1], but was [11,1,1]"},
      {"/launches/0/shared_bytes", 0, "'launches[0].shared_bytes' would be unset, but was 65536"},
      {"/launches/1/programmatic", 1, "'launches[1].programmatic' would be true, but was unset"},
      {"/launches/1/grid/0", 0, "grid x is 0"},
      {"/launches/1/when", "n > 40", "'launches' would have 2 entries, but 3 were measured"},
      {"/launches/2/cooperative", 0, "'launches[2].cooperative'"},
      {"/launches/0/args/1/buffer", "filter", "'launches[0].args[1].name'"},
      {"/launches/0/args/3/value", "sm_count + n", "'launches[0].args[3].value'"},
      {"/launches/0/args/4/fields/2/offset", 0, "'launches[0].args[4].patches[0].value'"},
      {"/launches/0/args/6/l2_promotion", 64, "'launches[0].args[6].l2_promotion'"},
      {"/launches/0/symbols/0/name", "varying", "'launches[0].symbols[0].name'"},
      {"/launches/0/symbols/1/value/value", "n", "'launches[0].symbols[1].value.value'"},
      {"/launches/0/fills/0/byte", 0, "'launches[0].fills[0].byte' would be 0, but was 1"},
      {"/buffers/3/len", "sm_count", "'buffers.counter.len'"},
      {"/buffers/4/contents/box/1", 4, "'buffers.stored.init.patches[0].descriptor.box'"}};
  for (const auto& [pointer, value, message] : edits) {
    Plan plan = measured;
    plan.formulas[Json::json_pointer(pointer)] = value;
    write_file(folder / "out/plan.json", format_plan(plan));
    for (const char* format : {"launcher", "json"}) {
      const Captured refused = try_export(format, {"-o", folder / "tuned.h"});
      EXPECT_EQ(refused.status.code, 2) << pointer;
      EXPECT_THAT(refused.err, HasSubstr(message));
    }
  }
  EXPECT_FALSE(fs::exists(folder / "tuned.h"));
}

TEST_F(Launcher, EachTunedProblemIsCompared) {
  measure("echo.toml", {"n=8,32"});
  for (const char* plan : {"out/plan.n=8.json", "out/plan.n=32.json"}) replace("2048 * n", "16384", plan);
  EXPECT_THAT(refusal_of(), AllOf(HasSubstr("plan.n=32.json"), HasSubstr("would be 16384, but was 65536")));
}

TEST_F(Launcher, AVariableInANamespaceIsFoundByItsNameInThePtx) {
  replace("__constant__ unsigned fixed;", "namespace inner { __constant__ unsigned fixed; } using inner::fixed;",
          "echo.cu");
  replace("{ fixed =", "{ \"inner::fixed\" =", "echo.toml");
  measure("echo.toml", {});
  export_as("launcher");
  build({"c++", "-std=c++17", "echo.cc"});
  EXPECT_EQ(program_output({"8"}).size(), 50 * sizeof(std::uint64_t));
}

TEST_F(Launcher, ATextureWithAnArrayIsRefused) {
  replace("shape = [64, \"n\"], array = false", "shape = 64", "echo.toml");
  measure("echo.toml", {});
  // As the planner does for a kernel that calls tex1D. The fake driver has no arrays to measure that with.
  Plan plan = read_plan(folder / "out");
  std::get<Texture>(std::get<Record>(plan.candidates[0].launches[0].args.back()).patches[0].descriptor).array = true;
  write_file(folder / "out/plan.json", format_plan(plan));
  Verdicts verdicts = read_verdicts(folder / "out");
  verdicts.plan_digest = plan_digest(plan, PlanFolder(folder / "out"));
  write_verdicts(folder / "out/verdicts.json", verdicts);
  EXPECT_THAT(refusal_of(), HasSubstr("array = false"));
  EXPECT_THAT(try_export("json").out, HasSubstr("\"array\": 1"));
}

}  // namespace
}  // namespace ptxtune::test
