#include "capture/types.hpp"
#include "programs/program_case.hpp"
#include "recording/names.hpp"

namespace ptxtune::test {
namespace {

class CaptureCommand : public ProgramCase {
 protected:
  void SetUp() override {
    write_program("struct Job { char tag; float* y; double add; };", R"(
__constant__ float scale;
KERNEL quick(float* x) { x[I] += 1; }
namespace demo {
template <int N>
__global__ void slow(Job job, const float* x, float factor, unsigned long long mask) {
  __nanosleep(200000);
  job.y[I] = x[I] * scale * factor + job.add + job.tag + (mask >> 63) * N;
}
template __global__ void slow<3>(Job, const float*, float, unsigned long long);
})",
                  R"(
  const CUdeviceptr in = uploaded(x), out = allocate(sizeof y);
  set_variable("scale", 2.5f);
  for (int i = 0; i < 3; ++i) {
    launch("quick", 4, 64, in);
    launch("_ZN4demo4slowILi3EEEv3JobPKffy", 2, 64, Job{7, (float*)out, 0.25}, in + 16, 0.1f * (i + 1), ~0ULL);
  }
  download(y, out);
  return argc > 1;)");
    ASSERT_EQ(shell(build_command()), 0) << run.err;
  }
};

TEST_F(CaptureCommand, ListsKernelsByTheirShare) {
  ASSERT_EQ(shell("mkdir 't m p'; TMPDIR=\"$PWD/t m p\" ptxtune capture -- ./p"), 0) << run.err;
  EXPECT_THAT(run.out,
              testing::ContainsRegex("kernel\n +9[0-9.]+% +[0-9.]+ +3 +[0-9.]+ +demo::slow<3>\n.* 3 .* quick\n"));
  EXPECT_EQ(shell("ptxtune capture -- sh -c './p; ./p --fail'"), 1);
  EXPECT_THAT(run.out, testing::ContainsRegex(" 6 .* quick\n"));
}

TEST_F(CaptureCommand, ALaunchBecomesASpecThatTellsRightFromWrong) {
  ASSERT_EQ(
      shell("ptxtune capture --entry slow --launch 2 -o ../one -- ./p && ptxtune tune ../one/spec.toml -o ../out"), 0)
      << run.err;
  EXPECT_THAT(statuses(), ElementsAre(kOk));
  EXPECT_THAT(read_file(folder / "one/spec.toml"),
              AllOf(HasSubstr("{ f32 = 0.2"), HasSubstr("slow_1 = { type = \"f32\", len = 256, role = \"inout\""),
                    HasSubstr("{ buffer = \"slow_2\", offset = 4 }")));

  ASSERT_EQ(shell("ptxtune capture --entry demo::slow --source p.cu -o ../one -- ./p && ptxtune tune ../one/spec.toml "
                  "-o ../out"),
            0)
      << run.err;
  EXPECT_EQ(shell("sed -i 's/+ job.tag/- job.tag/' p.cu; ptxtune tune ../one/spec.toml -o ../out"), 1) << run.err;
  EXPECT_THAT(statuses(), ElementsAre(kWrong));
}

TEST_F(CaptureCommand, WhatComesOfAPrivateInputIsPrivate) {
  ASSERT_EQ(
      shell(
          "umask 022; echo 1 > in; chmod 600 in; ptxtune capture --entry quick -o ../one -- ./p --data=in > /dev/null\n"
          "stat -c %a ../one/data/quick_1.bin"),
      0)
      << run.err;
  EXPECT_EQ(run.out, "600\n");
}

TEST_F(CaptureCommand, SaysWhyItSavedNothing) {
  expect_refusals("ptxtune capture", {{"--entry quack -o ../one -- ./p", "did you mean 'quick'"},
                                      {"--entry quick --launch 4 -o ../one -- ./p", "after 3 launches of 'quick'"},
                                      {"--entry quick -o . -- ./p", "holds files of yours"},
                                      {"-- true", "true launched no kernel"},
                                      {"-- p", "a program in this folder is ./NAME"}});
  ASSERT_EQ(shell("ptxtune capture --entry quick -o ../one -- ./p; echo '# mine' >> ../one/spec.toml"), 0) << run.err;
  EXPECT_EQ(shell("ptxtune capture --entry quick -o ../one -- ./p"), 2);
}

using Recorder = ProgramCase;

TEST_F(Recorder, LooksUpTheNextSymbolFromWhereTheProgramAsks) {
  write_program("#include <dlfcn.h>", "KERNEL k() {}", R"(
  launch("k", 1, 1, 0);
  return dlsym(RTLD_NEXT, "cuMemAlloc_v2") != dlsym(RTLD_DEFAULT, "cuMemAlloc_v2");)");
  EXPECT_EQ(shell(build_command() + " && ptxtune capture -- ./p"), 0) << run.err;
}

TEST_F(Recorder, ATensorMapIsMadeAgainFromItsArguments) {
  write_program("#include <cuda.h>",
                "KERNEL look(float* y, const __grid_constant__ CUtensorMap map) { y[I] = I + 0.5f; }", R"(
  const CUdeviceptr in = uploaded(x), out = allocate(sizeof y);
  CUtensorMap map;
  const cuuint64_t shape[] = {16, 8}, strides[] = {96};
  const cuuint32_t box[] = {8, 4}, steps[] = {1, 1};
  must(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, (void*)(in + 128), shape, strides, box, steps,
       CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_32B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  map.opaque[1] &= ~(1ULL << 21);
  launch("look", 4, 64, out, map);)");
  ASSERT_EQ(shell(build_command() +
                  " && ptxtune capture --entry look -o ../one -- ./p && ptxtune tune ../one/spec.toml -o ../out"),
            0)
      << run.err;
  EXPECT_THAT(
      read_file(folder / "one/spec.toml"),
      HasSubstr(
          R"(buffer = "look_2", offset = 32, type = "f32", shape = [16, 8], box = [8, 4], align = 8, strides = [24], swizzle = 32, l2_promotion = 128)"));
}

TEST(KernelNames, TemplatesAndNamespacesAreOptional) {
  const std::string kernel = "_ZN4demo12_GLOBAL__N_14slowILi3EfEEvPT0_";
  EXPECT_EQ(recording::stem_of(kernel), "demo::slow");
  EXPECT_EQ(recording::stem_of("_ZN7cutlass6KernelI" + std::string(3000, 'f') + "EEvv"), "cutlass::Kernel");
  for (const char* name : {"slow", "demo::slow", "slow<3, float>", kernel.c_str()})
    EXPECT_TRUE(recording::is_called(kernel, name)) << name;
  for (const char* name : {"low", "demo", "slow<4, float>"}) EXPECT_FALSE(recording::is_called(kernel, name)) << name;
}

TEST(OutputTypes, OnlyATypeThatExplainsEveryElementIsTaken) {
  const auto filled = [](ElementType type, double step) {
    std::string bytes;
    for (int i = 1; i <= 4096; ++i)
      bytes += bytes_of(std::array{to_bits(type, step * (i % 250 + 1))}).substr(0, size_of(type));
    return bytes;
  };
  using enum ElementType;
  for (const double step : {1.0, 0.3719}) {
    for (const ElementType type : {kF32, kF64, kBF16})
      EXPECT_EQ(capture::float_type_of(filled(type, step), "gemm_bfloat16"), type) << step;
    for (const ElementType type : {kF32, kF16})
      EXPECT_EQ(capture::float_type_of(filled(type, step), "gemm_half"), type) << step;
  }
  EXPECT_EQ(capture::float_type_of(filled(kI32, 1), "gemm"), std::nullopt);
  EXPECT_EQ(capture::float_type_of(filled(kBF16, 1), "gemm"), std::nullopt);
}

}  // namespace
}  // namespace ptxtune::test
