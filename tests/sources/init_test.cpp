#include "sources/kernel_case.hpp"

namespace ptxtune::test {
namespace {

using testing::SizeIs;

class Init : public PlannedCase {
 protected:
  /// Prints a draft for k.cu, and saves it as the spec.
  std::string draft(const std::string& source, std::vector<std::string> flags = {}, Environment environment = {}) {
    folder.write("k.cu", source);
    flags.insert(flags.begin(), {"init", "k.cu"});
    Command command = program_command("ptxtune", std::move(flags), std::move(environment));
    command.folder = folder.path();
    run = run_captured(std::move(command));
    folder.write("spec.toml", run.out);
    return run.out;
  }
};

const std::string kDraftedProgram = R"(#include <cstdint>
#include <iostream>
#include <cuda_bf16.h>
#ifdef WIDE
typedef double real;
#else
using real = float;
#endif
#ifndef UNROLL
#define UNROLL 4
#endif
struct Shape { int rows, cols; const real* bias; };
// __global__ void commented_out(int* p) {}
namespace ops {
template <class T, int THREADS, bool EXACT = true>
__global__ void __launch_bounds__(THREADS, 2) scale(T* __restrict__ out, const real* in, real* total, __nv_bfloat16* seen, std::size_t n, float gain, Shape shape) {
  const int i = blockIdx.x * THREADS + threadIdx.x;
  if (i < n) out[i] = gain * in[i] * UNROLL + float(seen[i]);
  if (i < n) total[i] += shape.rows;
}
}
static __global__ void other(int*);
static __global__ void other(int* p) { *p = 1; }
int main() {
  constexpr int kWarps = 4;
  constexpr int kThreads = 32 * kWarps;
  ops::scale<float, kThreads><<<1, kThreads>>>(nullptr, nullptr, nullptr, nullptr, 0, 1, {});
})";

TEST_F(Init, TheDraftFollowsTheSignatureAndTunes) {
  const std::string text = draft(kDraftedProgram, {"--entry", "scale"});
  for (const char* line :
       {R"(entry = "ops::scale<T, THREADS, EXACT>")",
        R"(start = { T = "float", THREADS = 128, EXACT = true, UNROLL = 4 })",
        R"(out = { type = "f32", len = "n", role = "out" }  # TODO: len)",
        R"(in = { type = "f32", len = "n", role = "in", init)",
        R"(total = { type = "f32", len = "n", role = "inout", init)",
        R"(seen = { type = "bf16", len = "n", role = "in", init)", R"({ u64 = "n" },)", "{ f32 = 1.0 },  # TODO: gain",
        R"({ struct = [{ i32 = "rows" }, { i32 = "cols" }, "bias"] })", R"(block = "THREADS")", "n = 1024  # TODO"}) {
    EXPECT_THAT(text, HasSubstr(line)) << run.err;
  }
  EXPECT_THAT(tune(), ElementsAre(kOk));
  EXPECT_THAT(draft(kDraftedProgram, {"--entry", "ops::scale", "-D", "WIDE"}),
              AllOf(HasSubstr(R"(in = { type = "f64")"), HasSubstr(R"(options = ["-DWIDE"])")));
}

TEST_F(Init, SeveralKernelsAreListed) {
  EXPECT_EQ(draft(kDraftedProgram), "");
  EXPECT_EQ(run.status.code, 2);
  EXPECT_THAT(run.err, testing::EndsWith("--entry:\n  ops::scale\n  other\n"));
  EXPECT_THAT(run.err, HasSubstr("likely knobs: UNROLL=4\n"));
  draft(kDraftedProgram, {"--entry", "scal"});
  EXPECT_THAT(run.err, AllOf(HasSubstr("no kernel 'scal'"), HasSubstr("ops::scale")));
  draft("int main() {}");
  EXPECT_THAT(run.err, HasSubstr("defines no __global__ function"));
}

TEST_F(Init, UndefinedMacrosAreDimensionsAlsoWithoutNvcc) {
  const std::string source =
      "extern \"C\" { __global__ void k(float4* y, unsigned n, bool) { y[blockIdx.x * BLOCK + threadIdx.x] = {ITEMS, "
      "0, 0, 0}; } }";
  for (const Environment& environment : {Environment{}, Environment{{"PTXTUNE_NVCC", folder / "nowhere"}}}) {
    EXPECT_THAT(draft(source, {}, environment),
                AllOf(HasSubstr("ITEMS = [16]  # TODO"), HasSubstr(R"(block = "BLOCK")"),
                      HasSubstr("counts 4 for each float4")));
    EXPECT_THAT(planned().candidates, SizeIs(1));
  }
}

TEST_F(Init, DescriptorsGetAPlaceAndTheDraftPlans) {
  for (const auto& [name, entry, words] :
       std::vector<std::array<std::string, 3>>{{"tma", "by_value", "  { tensor_map = { buffer = \"map_data\""},
                                               {"tma", "in_struct", "{ struct = [{ i32 = \"width\" }, { tensor_map"},
                                               {"tma", "by_address", "init = { tensor_map"},
                                               {"texture", "sample", "{ texture = { buffer = \"texture\""}}) {
    EXPECT_THAT(draft(read_file(source_dir() / "tests/sources/cases" / name / "k.cu"), {"--entry", entry}),
                HasSubstr(words));
    EXPECT_THAT(planned().candidates, Not(IsEmpty())) << entry;
  }
}

TEST_F(Init, TheKnobsThatTheKernelUsesAreDimensions) {
  folder.write("knobs.h", "constexpr int kRows = 2, kUnused = 3;\n#define STAGED 0\n#define WARP_SIZE 32\n");
  const std::string text = draft(R"(#include "knobs.h"
#ifdef FROM_OUTSIDE
#define TILE FROM_OUTSIDE
#else
#define TILE 16
#endif
#define WIDTH (TILE + 1)
#define RUNS 10
__device__ int rows() { return kRows; }
__global__ void k(float* y, int w, int h) {
  const int x = blockIdx.x * TILE + threadIdx.x;
#if STAGED
  __syncthreads();
#endif
  y[(blockIdx.y * TILE + threadIdx.y) * w + x] = WIDTH + WARP_SIZE + rows();
}
void run(float* y, int w, int h) {
  const dim3 block(TILE, TILE, 1);
  for (int i = 0; i < RUNS; ++i) k<<<dim3(w / TILE, h / TILE), block>>>(y, w, h);
})");
  for (const char* line : {"start = { STAGED = 0, TILE = 16, kRows = 2 }", R"(grid = ["w/TILE", "h/TILE"])",
                           R"(block = ["TILE", "TILE"])", R"(len = "h * w", role = "out")"}) {
    EXPECT_THAT(text, HasSubstr(line)) << run.err;
  }
  EXPECT_THAT(planned().knobs, SizeIs(3));
}

TEST_F(Init, AliasesArraysAndFunctionsGiveDraftsThatPlan) {
  for (const auto& [source, words] : std::vector<std::pair<std::string, std::string>>{
           {"struct P { using count = unsigned; static const int kMost = 4; count n; float* y; };\n"
            "__global__ void k(P p) { p.y[p.n] = 1; }",
            R"({ struct = [{ u32 = "n" }, "y"] })"},
           {"using Grid = float[8][8];\n__global__ void k(Grid y) { y[1][threadIdx.x] = 1; }",
            R"(y = { type = "f32", len = "n", role = "out" })"},
           {"__global__ void k(float (*y)[8]) { y[1][threadIdx.x] = 1; }",
            R"(y = { type = "f32", len = "n", role = "out" })"},
           {"__device__ float half_of(float x) { return x / 2; }\n"
            "template <float (*F)(float), int N> __global__ void k(float* y) { y[blockIdx.x * N + threadIdx.x] = F(1); "
            "}",
            R"(start = { F = "half_of", N = 32 })"}}) {
    EXPECT_THAT(draft(source), HasSubstr(words));
    EXPECT_THAT(planned().candidates, Not(IsEmpty())) << source;
  }
}

TEST_F(Init, AMissingHeaderIsAPlaceToFillIn) {
  EXPECT_THAT(draft("#include <helpers.h>\n" + kCopy), HasSubstr("that finds helpers.h"));
}

TEST_F(Init, AFileThatIsCutAnywhereGivesADraftOrAnError) {
  for (std::size_t length = 1; length < kDraftedProgram.size(); length += 37) {
    draft(kDraftedProgram.substr(0, length) + "\n#include <nowhere.h>\n// main", {"--entry", "scale"},
          {{"PTXTUNE_NVCC", folder / "nowhere"}});
    EXPECT_THAT(run.status.code, testing::AnyOf(0, 2)) << length << run.err;
  }
}

}  // namespace
}  // namespace ptxtune::test
