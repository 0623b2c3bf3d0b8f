#include "sources/kernel_case.hpp"

namespace ptxtune::test {
namespace {

using Templates = PlannedCase;
using testing::SizeIs;

/// Stores the value of `what`, where a test can read it in the PTX.
std::string storing(const std::string& heading, const std::string& what) {
  return fmt::format("{} __global__ void k(float* y, const float* x) {{ *(int*)y = {}; }}\n", heading, what);
}

TEST_F(Templates, DimensionsMayHaveTheNamesOfTheParameters) {
  for (const char* compiler : {"nvrtc", "nvcc"}) {
    write("#include <cuda_fp16.h>\n" + storing("template <int BM, const int BN = 1, class T = int>",
                                               "BM * 1000 + BN * 100 + sizeof(T) * 10 + PAD"),
          "BM = [7]\nBN = [-3]\nT = [\"half\", \"double\"]\nPAD = [5]", "k<BM, 1-BN, T>");
    const Plan plan = planned({"--compiler", compiler});
    ASSERT_THAT(plan.candidates, SizeIs(2)) << run.err;
    EXPECT_THAT(ptx_of(plan.candidates[0]), HasSubstr("7425;"));
    EXPECT_THAT(ptx_of(plan.candidates[1]), HasSubstr("7485;"));
  }
}

TEST_F(Templates, ASourceThatCompilesWithMacrosKeepsThem) {
  for (const std::string& source :
       {"// template <int BM>\n" + storing("template <int N>", "BM"),
        "#if 0\ntemplate <int BM> void old();\n#endif\n" + storing("template <int N>", "BM"),
        "#ifndef BM\n#define BM 1\n#endif\n#ifdef OLD\ntemplate <int BM> void old();\n#endif\n" +
            storing("template <int N>", "BM"),
        "#ifndef BM\nconstexpr int BM = 1;\n#endif\n" + storing("template <int N>", "BM"),
        "#define JOIN(a, b) a##b\n" + storing("template <int N>", "JOIN(B, M)"),
        "#define HEADER \"default.h\"\n#include HEADER\n" + storing("template <int N>", "kDefault")}) {
    folder.write("default.h", "#ifndef BM\n#define BM 1\n#endif\nconstexpr int kDefault = BM;");
    write(source, "BM = [4711]", "k<BM>");
    EXPECT_THAT(ptx_of(planned().candidates.at(0)), HasSubstr("4711;")) << source;
  }
}

TEST_F(Templates, ADimensionMayHaveTheNameOfAVariable) {
  write("__device__ int twice(int block_size) { return 2 * block_size; }\n" + storing("", "twice(blockDim.x)"),
        "block_size = [32, 64]");
  replace("block = 32", "block = \"block_size\"");
  EXPECT_THAT(planned().candidates, SizeIs(2));
  EXPECT_THAT(run.err, HasSubstr("no macro is made of block_size"));
}

TEST_F(Templates, TheSpecMayListTheMacros) {
  write("#ifndef A\n#define A 1\n#endif\n#ifndef B\n#define B 2\n#endif\n" +
            storing("template <int N>", "N * 100 + A * 10 + B"),
        "A = [7]\nB = [9]", "k<B>", "macros = [\"A\"]");
  EXPECT_THAT(ptx_of(planned().candidates.at(0)), HasSubstr("972;"));
  replace("[\"A\"]", "[\"C\"]");
  EXPECT_THAT(refusal(), HasSubstr("'C' is not a dimension"));
}

TEST_F(Templates, ConstantsAndOtherDimensionsGoIntoTheArguments) {
  write("template <int A, int B> struct Pair { static constexpr int N = A * B; };\n" +
            storing("template <class P, int C>", "P::N + C"),
        "N = [100]\nSHAPE = [\"Pair<N, 47>\"]", "\"\"\nk<SHAPE,\n  eleven + Pair<0, 0>::N>\n\"\"");
  append("[problem]\neleven = 11");
  EXPECT_THAT(ptx_of(planned().candidates.at(0)), HasSubstr("4711;"));
}

TEST_F(Templates, ConfigurationsShareCompilationsWhichChangesNoPlan) {
  for (const char* compiler : {"nvrtc", "nvcc"}) {
    write(R"(#include <cassert>
#include <cstdio>
__constant__ float gain;
template <int N> static __global__ void k(float* y, const float* x) {
  static_assert(N != 7, "seven");
  __shared__ float held[32 * N];
  for (int i = 0; i < *x; ++i) held[i] = sinf(x[i]);
  __syncthreads();
  if (N % 2 == 0 && *x < 0) printf("%d\n", N);
  assert(*x > 0);
  y[threadIdx.x] = gain * held[threadIdx.x];
})",
          "N = { from = 1, to = 20 }", "k<N>");
    append("symbols = { gain = { f32 = 2 } }");
    const Plan shared = planned({"--compiler", compiler, "-j", "1"});
    EXPECT_LT(logged(" ran on "), 14) << run.err;
    ASSERT_THAT(shared.candidates, SizeIs(19));
    EXPECT_THAT(shared.excluded.at(0).detail, AllOf(HasSubstr("seven"), HasSubstr("k.cu(5)")));
    const std::string ptx = ptx_of(shared.candidates[11]);
    EXPECT_EQ(ptx.find(".entry"), ptx.rfind(".entry"));
    for (const int alone : {4, 19}) {
      const Plan single = planned({"--compiler", compiler, "--set", fmt::format("N={}", alone)},
                                  {{"XDG_CACHE_HOME", folder / "other"}});
      EXPECT_EQ(std::ranges::count(shared.candidates, single.candidates.at(0)), 1) << compiler << alone;
    }
  }
}

TEST_F(Templates, AKernelThatCallsAFunctionGetsTheCodeThatItWouldAlone) {
  write(
      R"(static __device__ __noinline__ float scaled(float value, int by) { return by > 2 ? scaled(value, by - 3) * by : value; }
template <int N> __global__ void k(float* y, const float* x) { y[threadIdx.x] = scaled(x[threadIdx.x], N) / scaled(1, N); })",
      "N = [1, 2, 3, 4]", "k<N>");
  const Plan shared = planned({"-j", "1"});
  const Plan single = planned({"--set", "N=3"}, {{"XDG_CACHE_HOME", folder / "other"}});
  EXPECT_TRUE(shared.candidates.at(2) == single.candidates.at(0));
  EXPECT_THAT(tune(), AllOf(SizeIs(4), Each(kOk)));
}

TEST_F(Templates, DimensionsGoIntoTheEntryOfSuppliedPtx) {
  write(storing("template <unsigned BM, bool EVEN, class T, short S>", "BM") +
            "void launch() { k<8, true, float, 1><<<1, 1>>>(0, 0); k<16, true, float, 1><<<1, 1>>>(0, 0); }",
        "BM = [8]", "k<BM, true, float, 1>");
  replace("k<BM, true, float, 1>", "marker");
  folder.write("k.cu", read_file(folder / "k.cu") + "\n__global__ void marker(float*, const float*) {}");
  folder.write("k.ptx", ptx_of(planned().candidates.at(0)));
  replace("source = \"k.cu\"", "ptx = \"k.ptx\"");
  replace("marker", "k<BM,EVEN, float, 1>");
  replace("BM = [8]", "BM = [8, 16]\nEVEN = [true]");
  EXPECT_THAT(planned().candidates.at(1).launches[0].entry, HasSubstr("kILj16ELb1E"));
  replace("16]", "32]");
  EXPECT_THAT(refusal(), AllOf(HasSubstr("no kernel 'k<32,true, float, 1>'"),
                               HasSubstr("only the templates that were instantiated")));
}

}  // namespace
}  // namespace ptxtune::test
