#include "support/tuned_case.hpp"

namespace ptxtune::test {
namespace {

using Meanings = TunedCase;

TEST_F(Meanings, ACompactionPassesOnceOrderDoesNotCount) {
  use("compaction");
  // The fake driver's warps take their turns in order, so there one configuration walks the input backwards.
  const std::vector<std::string> flags{"--set", on_real_gpu() ? "n=65536" : "n=1024"};
  if (!on_real_gpu()) replace("  if (i < n", "  if (BLOCK == 128) i = n - 1 - i;\n  if (i < n", "compact.cu");
  EXPECT_THAT(tune(flags), Each(kOk));
  append("reference = { BLOCK = 64 }");
  tune(flags);
  EXPECT_THAT(run.out + run.err, HasSubstr("any_order would pass them"));
  append(R"(any_order = ["y"])");
  EXPECT_THAT(tune(flags), Each(kOk));
  replace("= i;", "= BLOCK == 256 && i < 40 ? 0 : i;", "compact.cu");
  EXPECT_THAT(tune(flags), ElementsAre(kOk, kOk, kWrong));
}

TEST_F(Meanings, FloatsInAnyOrderKeepTheirToleranceAndRowsStayTogether) {
  write_kernel(
      "[0, 1, 2]",
      "const int to = mode ? 127 - i : i;\ny[to] = i - 64;\ntmp[mode == 2 ? i : to] = x[i] * (1 + mode * 1e-6f);");
  replace(R"(role = "scratch")", R"(role = "out")");
  append("[check]\nany_order = [\"y\", \"tmp\"]");
  EXPECT_THAT(tune(), Each(kOk));
  replace(R"(["y", "tmp"])", R"([["y", "tmp"]])");
  ASSERT_THAT(tune(), ElementsAre(kOk, kOk, kWrong));
  EXPECT_THAT(at(2).detail, HasSubstr("buffer 'tmp'"));
  replace(R"(tmp = { type = "f32", len = 128)", R"(tmp = { type = "f32", len = 256)");
  EXPECT_THAT(refusal(), HasSubstr("'y' and 'tmp' are reordered together"));
}

TEST_F(Meanings, AnUntimedLaunchRunsBeforeComparingAndIsNotTimed) {
  write_kernel("[0, 1, 2]", "tmp[mode ? 127 - i : i] = mode == 2 ? 0 : x[i];",
               R"(__global__ void finish(float* y, const float* tmp) {
  float sum = 0;
  for (int j = 0; j < 128; ++j) sum += tmp[j];
  for (int j = 0; j < 10; ++j) __nanosleep(100000);
  y[threadIdx.x] = sum * threadIdx.x;
})");
  const std::string finish = "[[launch]]\nentry = \"finish\"\ngrid = 1\nblock = 128\nargs = [\"y\", \"tmp\"]\n";
  append(finish + "timed = false");
  ASSERT_THAT(tune(), ElementsAre(kOk, kOk, kWrong));
  EXPECT_LT(at(0).summary.value().median_ms, 0.05);
  EXPECT_EQ(at(0).kernel_launches, 1);
  append(finish);
  EXPECT_THAT(refusal(), AllOf(HasSubstr("spec.toml:14"), HasSubstr("must follow all timed ones")));
}

TEST_F(Meanings, SwappedArgumentsAreRefusedAndAnOddBufferDrawsOneWarning) {
  use("swapped-arguments");
  EXPECT_THAT(refusal(), HasSubstr("argument 3 of 'k' is i32, but the parameter is float (f32)"));
  replace("__global__", "extern \"C\" __global__", "k.cu");
  EXPECT_THAT(refusal(), HasSubstr("argument 3 of 'k' is i32, but the parameter is f32"));
  replace("extern \"C\" ", "", "k.cu");

  replace(R"({ i32 = "n" }, { f32 = 2.0 })", R"({ f32 = 2.0 }, { u32 = "n" })");
  replace(R"(x = { type = "f32")", R"(x = { type = "f64")");
  run = run_ptxtune({"plan", folder / "spec.toml", "--arch", "sm_90", "-o", folder / "out"});
  EXPECT_EQ(run.status.code, 0) << run.err;
  const std::string warning = "argument 2 is the f64 buffer 'x', but the parameter is float*";
  EXPECT_THAT(run.err, HasSubstr(warning));
  EXPECT_EQ(run.err.find(warning), run.err.rfind(warning));
}

TEST_F(Meanings, ArchivesGiveInputsAndExpectedValues) {
  fs::copy(source_dir() / "tests/samples/arrays", folder.path());
  write_kernel("[0, 1]", "if (i < 12) y[i] = x[i] + mode;");
  replace(R"(len = 128, role = "in", init = "random")", R"(role = "in", init = { file = "several.safetensors" })");
  replace(R"(len = 128, role = "out")", R"(len = 12, role = "out")");
  append(R"([check]
expected = { y = { file = "several.npz", key = "x" } })");
  EXPECT_THAT(tune(), ElementsAre(kOk, kWrong));
  replace("several.safetensors", "tensor.pt");
  EXPECT_THAT(refusal(), AllOf(HasSubstr("spec.toml:7"), HasSubstr("PyTorch")));
}

TEST_F(Meanings, GivenValuesThatLookLikeTextAreStillElements) {
  write_kernel("[0]", "y[i] = i;");
  replace(R"("f32", len = 128, role = "in", init = "random")",
          R"("i32", role = "in", init = { values = [0x0a312c31] })");
  EXPECT_THAT(tune(), ElementsAre(kOk));
}

}  // namespace
}  // namespace ptxtune::test
