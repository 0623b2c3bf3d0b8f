#include "sources/kernel_case.hpp"

namespace ptxtune::test {
namespace {

using Compilers = PlannedCase;
using MachineCode = KernelCase;
using testing::SizeIs;
using testing::StartsWith;

const std::string kProgram = "#include <iostream>\n#include <vector>\n" + kCopy + R"(
int main() { std::vector<float> host(32); k<<<1, 32>>>(nullptr, nullptr); std::cout << host.size(); })";

TEST_F(Compilers, WhatOnlyNvccTakesIsPlannedAndSaidOnce) {
  for (const std::string& source :
       {kProgram, "__host__ inline int h() { return 1; }\n" + kCopy, "#include <sys/types.h>\nssize_t size;\n" + kCopy,
        "#include <thrust/complex.h>\n" + kCopy, kCopy + "void launch(float* y) { k<<<1, N>>>(y, y); }",
        std::string("#include <cuda_runtime.h>\n__global__ void k(float* y, const float*) { *y = M_PI + uint(N) + "
                    "ushort(1); }")}) {
    write(source, "N = [1, 2]");
    const Plan plan = planned();
    EXPECT_THAT(plan.candidates, SizeIs(2)) << source << run.err;
    EXPECT_THAT(plan.compiler, StartsWith("nvcc 1"));
    EXPECT_EQ(logged("k.cu: compiling with nvcc"), 1);
  }
}

TEST_F(Compilers, BothTakeALatin1CommentAndAByteOrderMarkAndNeitherTakesUtf16) {
  const std::string opening = "\xEF\xBB\xBF// caf\xE9\r\n";
  for (const char* compiler : {"nvrtc", "nvcc"}) {
    write(fmt::format("{}#include \"a.h\"\r\nstatic_assert(kTwo == 2);\r\n{}", opening, kCopy), "N = [1]", "k",
          fmt::format("compiler = \"{}\"", compiler));
    folder.write("a.h", opening + "constexpr int kTwo = 2;\r\n");
    EXPECT_THAT(planned().candidates, SizeIs(1)) << compiler << run.err;
    for (const std::string file : {"a.h", "k.cu"}) {
      folder.write(file, std::string("\xFF\xFE/\0/\0", 6));
      EXPECT_THAT(refusal(), AllOf(HasSubstr(file + ":1: the text is UTF-16"), HasSubstr("iconv -f UTF-16 -t UTF-8")));
    }
  }
}

TEST_F(Compilers, AHostOptionTurnsToNvccAndANonsenseOneToAnError) {
  write(kCopy, "N = [1]", "k", R"(options = ["-O3", "-Xcompiler -fPIC", "-gencode", "arch=compute_80,code=sm_80"])");
  EXPECT_THAT(planned().compiler, StartsWith("nvcc"));
  replace("-O3", "--no-such-option");
  EXPECT_THAT(refusal(), HasSubstr("--no-such-option"));
}

TEST_F(Compilers, AFailedAssertionChangesNoCompiler) {
  for (const std::string guard :
       {"static_assert(N > 2);\n", "#if N < 3\n#error small\n#endif\n", "__device__ char sized[N - 3 + N / 3];\n"}) {
    for (const bool is_program : {false, true}) {
      write(guard + (is_program ? kProgram : kCopy), "N = [1, 2, 3, 4]");
      const Plan plan = planned();
      EXPECT_THAT(plan.compiler, StartsWith(is_program ? "nvcc" : "NVRTC")) << guard;
      EXPECT_THAT(plan.candidates, SizeIs(2)) << guard << run.err;
      EXPECT_EQ(plan.excluded.at(0).status, Exclusion::kCompileError);
      EXPECT_THAT(plan.excluded.at(0).detail, AllOf(HasSubstr("k.cu"), Not(HasSubstr("/ptxtune-"))));
    }
  }
}

TEST_F(Compilers, ADimensionMayHaveThePointerParametersName) {
  write("__global__ void k(float* __restrict__ C, const float *B) { *C = *B; }", "B = [1]\nC = [2]");
  EXPECT_THAT(planned().candidates, SizeIs(1)) << run.err;
}

TEST_F(Compilers, OneRankingNeverMixesThem) {
  write("#if N == 2\n#include <iostream>\n#endif\n" + kCopy, "N = [1, 2]");
  const Plan plan = planned();
  EXPECT_THAT(plan.compiler, StartsWith("NVRTC"));
  EXPECT_THAT(plan.excluded, SizeIs(1));
  replace("[1, 2]", "[2, 1]");
  const Plan reversed = planned();
  ASSERT_THAT(reversed.candidates, SizeIs(2));
  for (const Candidate& candidate : reversed.candidates) EXPECT_THAT(candidate.launches[0].cubin, Not(IsEmpty()));
}

TEST_F(Compilers, TheFixIsNamedWhereNvccIsNeeded) {
  write(kProgram, "N = [1]", "k", "compiler = \"nvrtc\"");
  EXPECT_THAT(planned().candidates, IsEmpty());
  EXPECT_THAT(run.err, HasSubstr("need nvcc: use --compiler auto"));
  const Environment without{{"PTXTUNE_NVCC", folder / "nowhere"}};
  EXPECT_THAT(planned({"--compiler", "auto"}, without).candidates, IsEmpty());
  EXPECT_THAT(run.err, AllOf(HasSubstr("need nvcc, but there is no nvcc"), HasSubstr("Install the CUDA toolkit")));
  EXPECT_THROW(planned({"--compiler", "nvcc"}, without), InputError);
  EXPECT_EQ(run.status.code, 3);
  EXPECT_THAT(planned({"--compiler", "nvcc"}).candidates, SizeIs(1));
}

TEST_F(Compilers, AMissingHeaderOfTheProjectIsTheOneThatIsNamed) {
  write("#include <iostream>\n#include <helpers.h>\n" + kCopy, "N = [1]");
  EXPECT_THAT(planned().excluded.at(0).detail, HasSubstr("helpers.h"));
}

TEST_F(Compilers, NvccHidesDimensionsFromTheToolkitAndFindsSymbols) {
  write(R"(#include <cub/warp/warp_reduce.cuh>
namespace { __constant__ float gain; }
__global__ void k(float* y, const float* x) { y[threadIdx.x] = gain * T * x[threadIdx.x]; })",
        "T = [4711]", "k", "compiler = \"nvcc\"");
  append("symbols = { gain = { f32 = 2 } }");
  const Candidate candidate = planned().candidates.at(0);
  EXPECT_THAT(ptx_of(candidate),
              AllOf(HasSubstr(candidate.launches[0].symbols.at(0).name + ";"), Not(HasSubstr("ptxtune_name"))));
}

TEST_F(Compilers, NvccsCodeIsCachedByTheFilesThatItReadAndRepeats) {
  write(
      "#include <iostream>\n#define NAMED(name) #name\n#include NAMED(a b/value.h)\n"
      "namespace { template <int N> __global__ void k(float* y, const float*) { *(int*)y = kValue; } }",
      "N = [1]", "k<N>");
  for (const char* value : {"12345", "54321"}) {
    folder.write("a b/value.h", fmt::format("constexpr int kValue = {};", value));
    const Plan first = planned();
    EXPECT_THAT(ptx_of(first.candidates.at(0)), HasSubstr(value));
    EXPECT_TRUE(planned() == first);
    EXPECT_EQ(logged(" ran on "), 0);
    fs::remove_all(folder / "cache");
    EXPECT_TRUE(planned() == first);
  }
}

TEST_F(Compilers, NvccsShortCutForSourcesWithoutHeadersChangesNoCode) {
  const std::string kernel =
      "__global__ void k(float* y, const float* x) { *y = pow(sin(*x), N) + max(abs(x[1]), 1.0) + isnan(*x); }";
  write(kernel, "N = [3]", "k", "compiler = \"nvcc\"");
  const Candidate bare = planned().candidates.at(0);
  folder.write("k.cu", "#include <cmath>\n" + kernel);
  EXPECT_TRUE(planned().candidates.at(0) == bare);
  for (const char* use : {"using std::riemann_zeta;", "using __gnu_cxx::airy_ai;"}) {
    folder.write("k.cu", use + kernel);
    EXPECT_TRUE(planned().candidates.at(0) == bare) << use;
  }
}

TEST_F(Compilers, AProjectsFlagsComeFromItsCompileCommands) {
  const std::string source =
      "#include <config.h>\nstatic_assert(__cplusplus > 201703L && sizeof(NAME) == 4 && FROM_HEADER);\n" + kCopy;
  folder.write("my include/config.h", "#define FROM_HEADER 1");
  folder.write("build/includes.rsp", "-I\"../my include\"");
  const std::string command =
      R"(ccache /opt/bin/nvcc -forward-unknown-to-host-compiler -DNAME=\\\"a\\ b\\\" --options-file includes.rsp )"
      R"(-O3 -std=c++20 \"--generate-code=arch=compute_90a,code=[compute_90a,sm_90a]\" -Xcompiler -Wall -fPIC )"
      R"(-Werror all-warnings -MD -MT k.o -MF k.d -x cu -c ../k.cu -o k.o)";
  folder.write("build/compile_commands.json",
               fmt::format(R"([{{"directory": "{0}", "file": "../other.cu", "command": "nvcc -c ../other.cu"}},
    {{"directory": "{0}", "file": "../k.cu", "command": "{1}"}}])",
                           folder / "build", command));
  write(source, "N = [1]", "k", "compile_commands = \"build\"");
  run = run_ptxtune({"plan", folder / "spec.toml", "-o", folder / "out"});
  ASSERT_EQ(run.status.code, 0) << run.err;
  EXPECT_EQ(read_plan(folder / "out/plan.json").arch, "sm_90a");
  EXPECT_THAT(read_plan(folder / "out/plan.json").compiler, StartsWith("nvcc"));

  folder.write("build/compile_commands.json", R"([{"directory": ".", "file": "../main.cu", "arguments":
    ["clang++", "-fcolor-diagnostics", "-isystem", "../my include", "-D", "NAME=\"abc\"", "-std=c++20", "-c", "../main.cu"]}])");
  EXPECT_THAT(planned().candidates, SizeIs(1)) << run.err;
  EXPECT_THAT(run.err, HasSubstr("so it gets the flags of"));
  folder.write("build/compile_commands.json", R"([{"directory": ".", "file": "main.cpp", "command": "c++ main.cpp"}])");
  EXPECT_THAT(refusal(), AllOf(HasSubstr("compile_commands.json"), HasSubstr("no command compiles")));
}

TEST_F(Compilers, AnExportOfNvrtcsCodeNamesTheFlag) {
  write(kCopy, "N = [1]");
  ASSERT_THAT(tune(), ElementsAre(kOk));
  EXPECT_THAT(exported(), AllOf(HasSubstr("nvcc's may differ"), HasSubstr("--compiler nvcc")));
  ASSERT_THAT(tune({"--compiler", "nvcc"}), ElementsAre(kOk));
  EXPECT_THAT(exported(), Not(HasSubstr("may differ")));
}

const std::string kHungry = R"(__global__ void k(float* y, const float* x) {
  float held[48];
#pragma unroll
  for (int i = 0; i < 48; ++i) held[i] = x[(threadIdx.x + i) % 32] * i;
  for (int turn = 0; turn < 4 * x[0] + 1; ++turn) {
#pragma unroll
    for (int i = 0; i < 48; ++i) held[i] += held[(i + 1) % 48];
  }
  float sum = 0;
#pragma unroll
  for (int i = 0; i < 48; ++i) sum += held[i];
  y[threadIdx.x] = sum;
})";

TEST_F(MachineCode, PtxasOptionsMayUseDimensionsAndTheVerdictSaysWhatRan) {
  for (const char* compiler : {"nvrtc", "nvcc"}) {
    write(kHungry, "REGS = [128, 24]\nLEVEL = [3]", "k", R"(options = ["-Xptxas", "-O{LEVEL},-maxrregcount=REGS"])");
    replace("[space.dims]", "[space]\nstart = { REGS = 24 }\n[space.dims]");
    ASSERT_THAT(tune({"--compiler", compiler}), ElementsAre(kOk, kOk)) << run.err;
    const Plan plan = read_plan(folder / "out/plan.json");
    EXPECT_EQ(plan.candidates[0].launches[0].ptx, plan.candidates[1].launches[0].ptx);
    EXPECT_NE(plan.candidates[0].launches[0].cubin, plan.candidates[1].launches[0].cubin);
    // The fake driver takes no real cubin.
    EXPECT_EQ(at(0).code, on_real_gpu() ? Code::kCubin : Code::kPtx);
    EXPECT_EQ(at(0).cautions.contains(Caution::kCubinUnfit), !on_real_gpu());
    EXPECT_THAT(run.out, HasSubstr("Against the start"));
  }
  replace("-O{LEVEL}", "--no-such-option");
  EXPECT_THAT(refusal(), HasSubstr("ptxas refuses the options"));
}

TEST_F(MachineCode, ALimitOnRegistersHoldsOnTheDevice) {
  if (!on_real_gpu()) GTEST_SKIP() << "the fake driver takes no real cubin";
  for (const char* compiler : {"nvrtc", "nvcc"}) {
    write(kHungry, "REGS = [24, 128]", "k", R"(options = ["-Xptxas", "-maxrregcount=REGS"])");
    ASSERT_THAT(tune({"--compiler", compiler}), ElementsAre(kOk, kOk)) << run.err;
    EXPECT_EQ(at(0).resources.value().registers, 24);
    EXPECT_GT(at(0).resources.value().local_bytes, 0);
    EXPECT_EQ(at(1).resources.value().local_bytes, 0);
  }
}

TEST_F(MachineCode, ACubinForAnotherGpuGivesWayToThePtxAndADamagedOneCostsItsCandidate) {
  write(kCopy, "N = [1]", "k", "compiler = \"nvcc\"\narch = \"sm_75\"");
  ASSERT_THAT(tune(), ElementsAre(kOk));
  EXPECT_EQ(at(0).code, Code::kPtx);
  EXPECT_THAT(run.out, HasSubstr("machine code does not fit this GPU"));

  const Launch launch = read_plan(folder / "out/plan.json").candidates[0].launches[0];
  fs::copy(folder / ("out/" + launch.ptx), folder / "k.ptx");
  folder.write("k.cubin", read_file(folder / ("out/" + launch.cubin)).substr(0, 900));
  replace("source = \"k.cu\"", "ptx = \"k.ptx\"\ncubin = \"k.cubin\"");
  tune();
  EXPECT_THAT(at(0).detail, HasSubstr("cut short"));

  folder.write("k.cubin", "no machine code");
  EXPECT_THAT(refusal(), HasSubstr("k.cubin: this is not a cubin"));
}

TEST_F(Compilers, TooMuchSharedMemoryIsALimitAndBadAssemblyAnError) {
  write(R"(__global__ void k(float* y, const float* x) {
  __shared__ float held[N];
  held[threadIdx.x] = *x;
  if (N == 64) asm volatile("nonsense;");
  *y = held[int(*x)];
})",
        "N = [32, 64, 20000]", "k", "compiler = \"nvcc\"");
  const Plan plan = planned();
  ASSERT_THAT(plan.excluded, SizeIs(2));
  EXPECT_EQ(plan.excluded[0].status, Exclusion::kCompileError);
  EXPECT_THAT(plan.excluded[0].detail, HasSubstr("nonsense"));
  EXPECT_EQ(plan.excluded[1].status, Exclusion::kOverLimit);
}

}  // namespace
}  // namespace ptxtune::test
