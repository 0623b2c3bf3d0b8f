#include "sources/kernel_case.hpp"

namespace ptxtune::test {
namespace {

using testing::SizeIs;

const std::string kStoresX = "__global__ void k(float* y, const float* x) { y[threadIdx.x] = __int_as_float(X); }\n";

class Knobs : public PlannedCase {
 protected:
  /// The value of X in each candidate, whose code must store it.
  std::vector<std::int64_t> compiled(const Plan& plan) {
    std::vector<std::int64_t> values;
    for (const Candidate& candidate : plan.candidates) {
      values.push_back(std::get<std::int64_t>(candidate.dims.at("X")));
      EXPECT_THAT(ptx_of(candidate), testing::ContainsRegex(fmt::format(", {};", values.back())));
    }
    return values;
  }
};

class KnobsByCompiler : public Knobs, public testing::WithParamInterface<const char*> {
 protected:
  Plan planned_with_it() { return planned({"--compiler", GetParam()}); }
};

INSTANTIATE_TEST_SUITE_P(Both, KnobsByCompiler, testing::Values("nvrtc", "nvcc"));

TEST_P(KnobsByCompiler, ADimensionOverridesEachFormInTheSource) {
  for (const std::string definition : {"#define X 701\n", "constexpr int X = 701;\n", "enum { X = 701 };\n"}) {
    write(definition + kStoresX, "X = [700, 702]");
    const Plan plan = planned_with_it();
    EXPECT_THAT(compiled(plan), ElementsAre(701, 700, 702)) << definition;
    EXPECT_EQ(plan.start, plan.candidates.at(0).id);
    EXPECT_EQ(read_file(folder / "k.cu"), definition + kStoresX);
  }
}

TEST_P(KnobsByCompiler, AHeaderIsOverriddenByWhicheverWayItIsReached) {
  folder.write("real/knobs.h", "#pragma once\n#include \"type.h\"\nconstexpr Number X = 701;\n");
  folder.write("real/type.h", "using Number = int;\n");
  folder.write("sub/first.h", "#include \"../real/knobs.h\"\n");
  folder.write("computed.h", "");
  fs::create_directory_symlink("real", folder / "linked");
  write("#include \"sub/first.h\"\n#define NAME \"computed.h\"\n#include NAME\n" + kStoresX, "X = [701, 702]");
  EXPECT_THAT(compiled(planned_with_it()), ElementsAre(701, 702));
  write("#include \"linked/knobs.h\"\n" + kStoresX, "X = [701, 702]");
  EXPECT_THAT(compiled(planned_with_it()), ElementsAre(701, 702));
  write(kStoresX, "X = [701, 702]", "k", R"(options = ["-Ilinked", "-include", "knobs.h"])");
  EXPECT_THAT(compiled(planned_with_it()), ElementsAre(701, 702));
}

TEST_P(KnobsByCompiler, TheCacheFollowsTheValuesAndTheHeader) {
  folder.write("a.h", "#define Y 701\n");
  write("#include \"a.h\"\n#define X (Y + 0)\n" + kStoresX, "Y = [701, 702]");
  const std::string first = ptx_of(planned_with_it().candidates.at(1));
  EXPECT_EQ(ptx_of(planned_with_it().candidates.at(1)), first);
  EXPECT_EQ(logged("cached k.cu"), 2U);
  folder.write("a.h", "#define Y 701\n#define __int_as_float(a) __int_as_float(a + 10)\n");
  EXPECT_THAT(ptx_of(planned_with_it().candidates.at(1)), HasSubstr(", 712;"));
}

TEST_P(KnobsByCompiler, ErrorsNameTheUsersFilesAndLines) {
  folder.write("include/a.h", "#define X 700 + \\\n  1\nstatic_assert(X != 702, \"no\");\n");
  write("#include <a.h>\n" + kStoresX, "X = [701, 702]", "k", R"(options = ["-Iinclude"])");
  const Plan plan = planned_with_it();
  ASSERT_THAT(plan.excluded, SizeIs(1));
  EXPECT_THAT(plan.excluded[0].detail, testing::StartsWith("include/a.h(3)"));
}

TEST_P(KnobsByCompiler, ThePlanIsTheSameWhereverTheProjectLies) {
  folder.write("a.h", "const int X = 701;\nnamespace { __device__ int seen; }\nstatic __device__ int more;\n");
  write(
      "#include \"a.h\"\n#include <cassert>\n__global__ void k(float* y, const float* x) { assert(x); seen = more++; "
      "*y = X; }",
      "X = [701, 702]");
  const TempDir other;
  fs::copy(folder.path(), other / "deeper");
  EXPECT_EQ(planned_with_it().knobs.at(0).file, fs::canonical(folder / "a.h"));
  ASSERT_EQ(ptxtune({"plan", other / "deeper/spec.toml", "--arch", "sm_90", "--compiler", GetParam(), "-o",
                     other / "deeper/out"},
                    {{"XDG_CACHE_HOME", other / "cache"}}),
            0);
  EXPECT_EQ(read_file(other / "deeper/out/plan.json"), read_file(folder / "out/plan.json"));
}

TEST_F(Knobs, TheWrittenValueIsAddedOnlyWhereItMayBeTheStart) {
  const std::string source = "#ifndef X\n#define X 701\n#endif\n" + kStoresX;
  write(source, "X = [702, 703]");
  EXPECT_THAT(compiled(planned()), ElementsAre(701, 702, 703));
  EXPECT_THAT(compiled(planned({"--set", "X=704"})), ElementsAre(704));
  write(source, "X = [702, 703]", "k", "[space]\nstart = { X = 703 }");
  EXPECT_THAT(compiled(planned()), ElementsAre(703, 702));
  write(source, "X = [702, 703]", "k", "[space]\nconstraints = ['X > 701']");
  EXPECT_THAT(compiled(planned()), ElementsAre(702, 703));
  EXPECT_EQ(planned().start, std::nullopt);
  write(source, "X = [702, 703]");
  replace("grid = 1", "grid = '1 + 1 / (X - 701)'");
  EXPECT_THAT(compiled(planned()), ElementsAre(702, 703));
  write(source, "X = [702]");
  EXPECT_THAT(compiled(planned()), ElementsAre(702));
  write(source, "");
  replace("[space.dims]", "[space]\nconfigs = [{ X = 703 }, { X = 702 }]");
  EXPECT_THAT(compiled(planned()), ElementsAre(701, 702, 703));
}

TEST_F(Knobs, OtherDimensionsStartFromTheirFirstLegalValue) {
  write("#define X 701\n#define FAST 1\n" + kStoresX, "X = [702]\nFAST = [false, true]\nB = [32, 64]", "k",
        "[space]\nconstraints = ['B > 32 or X > 701']");
  replace("block = 32", "block = 'B + FAST'");
  EXPECT_EQ(config_text(planned().candidates.at(0).dims), "B=64 FAST=true X=701");
}

TEST_F(Knobs, AMacroStillReachesCodeThatTheDefinitionDoesNot) {
  write("#ifndef __CUDACC_RTC__\nconstexpr int X = 701;\n#endif\n" + kStoresX, "X = [701, 702]");
  EXPECT_THAT(compiled(planned()), ElementsAre(701, 702));
}

TEST_F(Knobs, AFileThatIsLinkedInIsOverriddenToo) {
  folder.write("other.cu", "constexpr int X = 701;\n__device__ float value() { return X; }\n");
  write("__device__ float value();\n__global__ void k(float* y, const float* x) { *y = value(); }", "X = [701, 702]",
        "k", "compiler = 'nvcc'\noptions = ['-rdc=true', 'other.cu']");
  const Plan plan = planned();
  ASSERT_THAT(plan.candidates, SizeIs(2));
  EXPECT_NE(plan.candidates[0].launches[0].cubin, plan.candidates[1].launches[0].cubin);
}

TEST_F(Knobs, ANameThatIsOnlySharedIsLeftAlone) {
  write("__global__ void k(float* y, const float* x) { const int B = blockDim.x; y[threadIdx.x] = B; }",
        "B = [16, 32]");
  replace("block = 32", "block = 'B'");
  EXPECT_THAT(planned().knobs, IsEmpty());
  write("const int X = 701;\n" + kStoresX, "X = [16, 32]", "k", "macros = []");
  replace("block = 32", "block = 'X'");
  const Plan plan = planned();
  ASSERT_THAT(plan.candidates, SizeIs(2));
  EXPECT_THAT(ptx_of(plan.candidates[1]), HasSubstr(", 701;"));
}

TEST_F(Knobs, ADefinedDimensionThatChangesNothingIsAnError) {
  write("\n#define X 1\n" + kCopy, "X = [1, 2]\nB = [32]");
  EXPECT_THAT(refusal(), AllOf(HasSubstr("X changes neither"), HasSubstr("k.cu:2 defines it")));
  EXPECT_THAT(tune(), ElementsAre(HasSubstr("X changes neither")));
  EXPECT_NE(ptxtune({"export", folder / "out"}), 0);
  EXPECT_THAT(planned({"--set", "B=64"}).candidates, SizeIs(2));
  EXPECT_THAT(run.err, HasSubstr("with these settings"));
}

}  // namespace
}  // namespace ptxtune::test
