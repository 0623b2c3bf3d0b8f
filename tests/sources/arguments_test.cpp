#include "sources/kernel_case.hpp"

namespace ptxtune::test {
namespace {

using Arguments = KernelCase;
using PlannedArguments = PlannedCase;
using testing::SizeIs;

const std::string kPlainTexture = R"(buffer = "x", shape = [256])";

TEST_F(PlannedArguments, ATensorMapIsPlannedUnlessItsBoxIsTooLarge) {
  use_case("tma");
  const Plan plan = planned();
  ASSERT_THAT(plan.candidates, SizeIs(12));
  ASSERT_THAT(plan.excluded, SizeIs(6));
  EXPECT_EQ(plan.excluded[0].status, Exclusion::kOverLimit);
  EXPECT_THAT(plan.excluded[0].detail, HasSubstr("box is [32, 512], but each must be from 1 to 256"));
  const Patch& patch = std::get<Record>(plan.candidates[1].launches[0].args[2]).patches.at(0);
  EXPECT_TRUE(patch.descriptor == Descriptor(TensorMap{{64, 60}, {32, 8}, {80}, 128, 0, 128}));
}

TEST_F(Arguments, TensorMapsArriveByValueInAStructAndByAddress) {
  if (!on_real_gpu()) GTEST_SKIP() << "the fake driver has no TMA";
  use_case("tma");
  EXPECT_THAT(tune(), AllOf(SizeIs(12), Each(kOk))) << run.out;
  EXPECT_TRUE(find_verdict(verdicts, verdicts.best.value())->audit.value().second_inputs);
  replace("strides = [1, 80]", "strides = [1, 64]");
  EXPECT_THAT(tune({"--set", "ROWS=8", "--set", "SWIZZLE=128", "--compiler", "nvcc"}), ElementsAre(kOk, kWrong, kOk));
}

/// A MODE of the kernel, and a texture that it can sample.
const std::vector<std::pair<int, std::string>> kTextures{
    {0, kPlainTexture},
    {1, R"(buffer = "x", shape = [16, 16])"},
    {1, R"(buffer = "copied", shape = [16, 16])"},
    {2, R"(buffer = "x", shape = [16, 16], filter = "linear", addressing = "wrap", normalized = true)"},
    {3, R"(buffer = "x", shape = [8, 8, 4], addressing = ["clamp", "clamp", "border"])"},
    {4, R"(buffer = "x", shape = [64], channels = 4)"},
    {5, R"(buffer = "bytes", shape = [16, 16], as_float = true)"},
    {6, R"(buffer = "bytes", type = "i8", shape = [16, 16])"},
    {7, kPlainTexture},
    {7, kPlainTexture + ", array = true"}};

class Textures : public KernelCase {
 protected:
  Textures() { use_case("texture"); }

  void use_texture(int mode, const std::string& texture) {
    folder.write("spec.toml", read_file(source_dir() / "tests/sources/cases/texture/spec.toml"));
    replace(kPlainTexture, texture);
    replace("MODE = [0]", fmt::format("MODE = [{}]", mode));
  }
};

TEST_F(Textures, EveryKindIsPlanned) {
  for (const auto& [mode, texture] : kTextures) {
    use_texture(mode, texture);
    EXPECT_THAT(planned().candidates, SizeIs(1)) << texture;
  }
}

TEST_F(Textures, AreSampledAsTheSpecSays) {
  if (!on_real_gpu()) GTEST_SKIP() << "the fake driver samples no textures";
  for (const auto& [mode, texture] : kTextures) {
    use_texture(mode, texture);
    EXPECT_THAT(tune(), ElementsAre(kOk)) << mode << texture << run.out;
    EXPECT_TRUE(at(0).audit.value_or(Audit{}).second_inputs) << texture;
  }
  replace("array = true", R"(addressing = "border")");
  EXPECT_THAT(tune(), ElementsAre(kWrong));
}

TEST_F(PlannedArguments, ATextureOfOneAxisGetsAnArrayWhereTheKernelSamplesIt) {
  use_case("texture");
  replace("MODE = [0]", "MODE = [0, 7]");
  std::vector<bool> arrays;
  for (const Candidate& candidate : planned().candidates) {
    arrays.push_back(std::get<Texture>(std::get<Record>(candidate.launches[1].args[1]).patches.at(0).descriptor).array);
  }
  EXPECT_THAT(arrays, ElementsAre(false, true));
  replace(R"(buffer = "x")", R"(buffer = "copied")");
  EXPECT_THAT(refusal(), AllOf(HasSubstr("with MODE=7"), HasSubstr("make 'copied' an `in` buffer")));
}

TEST_F(PlannedArguments, ADescriptorThatNeverWorksIsRefusedWithItsPlace) {
  use_case("texture");
  const std::string original = read_file(folder / "spec.toml");
  for (const auto& [value, words] : std::vector<std::pair<std::string, std::string>>{
           {R"(texture = { buffer = "x", shape = [16, 17] })", "shape reaches byte 1088 of a buffer of 1024 bytes"},
           {R"(texture = { buffer = "x", shape = [16, 16], addressing = "wrap" })", "need normalized = true"},
           {R"(texture = { buffer = "copied", shape = [4, 4, 4] })", "an `in` buffer"},
           {R"(texture = { buffer = "bytes", shape = [16, 16], filter = "linear" })", "needs floats, or as_float"},
           {R"(texture = { buffer = "x", shape = [256], filter = "liner" })", "did you mean 'linear'"},
           {R"(tensor_map = { buffer = "x", shape = [16, 16], box = [16] })", "'box' has 1 axes, but 'shape' has 2"},
           {R"(tensor_map = { buffer = "x", shape = [16, 16], box = [16, 4], swizzle = 32 })",
            "64 bytes wide, more than its swizzle of 32"},
           {R"(tensor_map = { buffer = "x", shape = [15, 16], box = [4, 4] })", "stride of 60 bytes"},
           {R"(tensor_map = { buffer = "x", shape = [16, 16], box = [4, 4] })", "make it the init of a u8 buffer"}}) {
    folder.write("spec.toml", original);
    replace("texture = { " + kPlainTexture + " }", value);
    EXPECT_THAT(refusal(), AllOf(HasSubstr("spec.toml:2"), HasSubstr(words)));
  }
}

TEST_F(Arguments, ADescriptorThatIsTooLargeForTheGpuIsOverALimit) {
  const std::string source = R"(struct alignas(64) Map { unsigned long long words[16]; };
__global__ void k(float* y, const __grid_constant__ Map map) { y[threadIdx.x] = 1 + threadIdx.x; }
__global__ void sample(float* y, unsigned long long texture) { y[threadIdx.x] = 1 + threadIdx.x; })";
  for (const auto& [entry, value, words] :
       {std::tuple{"k", R"(tensor_map = { buffer = "x", shape = [256, 256, 8], box = [256, "N", 4] })",
                   "box of 1048576 bytes"},
        {"sample", R"(texture = { buffer = "x", shape = ["N * 800", 2], array = false })",
         "texture of shape [204800, 2]"}}) {
    write(source, "N = [1, 256]", entry);
    replace("len = 32, role = \"in\", init = \"random\"", "len = 524288, role = \"in\", init = \"zeros\"");
    replace(R"("y", "x"])", fmt::format(R"("y", {{ {} }}])", value));
    EXPECT_THAT(tune(), ElementsAre(kOk, "over_limit")) << run.out << run.err;
    EXPECT_THAT(at(1).detail, HasSubstr(words));
  }
}

class TensorMapBit : public KernelCase {
 protected:
  TensorMapBit() {
    write(R"(struct alignas(64) Map { unsigned long long words[16]; };
__global__ void k(float* y, const __grid_constant__ Map map) { y[threadIdx.x] = 1 + (map.words[1] >> 21 & 1); })",
          "N = [1]");
    replace("len = 32, role = \"in\", init = \"random\"", "len = 65536, role = \"in\", init = \"zeros\"");
    replace(R"("y", "x"])",
            R"("y", { tensor_map = { buffer = "x", shape = [16, "rows"], strides = [1024], box = [16, 1] } }])");
    append("[problem]\nrows = 32");
  }

  bool has_bit(const char* rows, const char* driver) {
    EXPECT_THAT(tune({"--set", rows, "--fresh"}, {{"FAKE_CUDA_VERSION", driver}}), ElementsAre(kOk)) << run.err;
    return to_double(ElementType::kF32, verdicts.answers.at(0).samples.at(0)) == 2;
  }
};

TEST_F(TensorMapBit, ThatOlderDriversSetWronglyIsClearedForASmallTensor) { EXPECT_FALSE(has_bit("rows=32", "13010")); }

TEST_F(TensorMapBit, IsKeptForALargeTensorOrANewerDriver) {
  if (on_real_gpu()) GTEST_SKIP() << "needs the fake driver's versions";
  EXPECT_TRUE(has_bit("rows=33", "13010"));
  EXPECT_TRUE(has_bit("rows=32", "13020"));
}

TEST_F(PlannedArguments, ADimensionMayDecideWhetherALaunchIsDependent) {
  use_case("dependent");
  const Plan plan = planned();
  EXPECT_FALSE(plan.candidates.at(1).launches.at(1).programmatic);
  EXPECT_TRUE(plan.candidates.at(2).launches.at(1).programmatic);
}

TEST_F(Arguments, ADependentLaunchIsCheckedWithTheOverlapThatItIsTimedWith) {
  if (!on_real_gpu()) GTEST_SKIP() << "the fake driver's launches never overlap";
  use_case("dependent");
  EXPECT_THAT(tune(), ElementsAre(kOk, kOk, kOk, kWrong)) << run.out;
}

TEST_F(Arguments, EightBitFloatsMayBeOneStepOffAndBooleansNone) {
  use_case("narrow");
  ASSERT_THAT(tune({"--save-outputs", folder / "saved"}), ElementsAre(kOk, kOk, kWrong, kOk, kOk, kWrong)) << run.out;
  EXPECT_THAT(at(2).detail, HasSubstr("buffer 'fine': 1 of 64"));
  EXPECT_THAT(at(5).detail, HasSubstr("buffer 'coarse': 1 of 64"));
  EXPECT_THAT(read_file(folder / "saved/large.npy"), HasSubstr("'|b1'"));

  folder.write("reference.py", R"(import array, struct, sys
def read(name, code):
    data = open(f"{sys.argv[1]}/{name}.npy", "rb").read()
    return array.array(code, data[10 + struct.unpack("<H", data[8:10])[0]:])
values = [x * keep / 4 + 0.75 for x, keep in zip(read("x", "f"), read("keep", "B"))]
header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (64,)}\n"
for name, output in ("fine", values), ("coarse", [-v for v in values]), ("large", [v > 2 for v in values]):
    with open(f"{sys.argv[2]}/{name}.npy", "wb") as file:
        file.write(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + array.array("f", output).tobytes())
)");
  append("[check]\nreference = { command = [\"python3\", \"reference.py\"] }\nrtol = 0");
  EXPECT_THAT(tune({"--set", "WHICH=0"}), ElementsAre(kOk, kWrong, kWrong)) << run.out;
}

TEST_F(PlannedArguments, AnExpressionIsWorkedOutInFloatsOnlyIfItHasOne) {
  write("__global__ void k(float* y, const float* x, float a, float b, double c, float d) {}", "N = [5]");
  replace(R"("x"])",
          R"x("x", { f32 = "N / 2" }, { f32 = "N / 2.0" }, { f64 = "1 / sqrt(N - 1)" }, { f32 = "1e-3 * N" }])x");
  const Plan plan = planned();
  std::vector<double> values;
  for (const Arg& arg : std::span(plan.candidates.at(0).launches[0].args).subspan(2)) {
    values.push_back(to_double(std::get<ScalarArg>(arg).type, std::get<ScalarArg>(arg).value));
  }
  EXPECT_THAT(values, ElementsAre(2, 2.5, 0.5, 0.005F));
  replace("N - 1", "N - 6");
  EXPECT_THAT(refusal(), AllOf(HasSubstr("spec.toml:"), HasSubstr("with N=5")));
}

TEST_F(Arguments, TheRunnerWorksOutWhatDependsOnTheNumberOfSms) {
  write(R"(struct Sizes { int blocks; };
__global__ void k(float* y, const float* x, int sms, Sizes sizes, int* marks) {
  marks[blockIdx.x] = 1;
  if (blockIdx.x == 0) y[threadIdx.x] = x[threadIdx.x] + (gridDim.x == 3 * sms && sizes.blocks == gridDim.x ? 1 : threadIdx.x);
}
__global__ void plain(float* y, const float* x) { y[threadIdx.x] = x[threadIdx.x] + 1; })",
        "EACH = [3, 2, 0]\nMODE = [\"all\"]");
  replace("grid = 1", R"(grid = "sm_count * EACH if MODE == 'all' else 1")");
  replace(R"("x"])", R"("x", { i32 = "sm_count" }, { struct = [{ i32 = "EACH * sm_count" }] }, "marks"])");
  replace("[[launch]]", "marks = { type = \"i32\", len = \"sm_count * EACH\", role = \"scratch\" }\n[[launch]]");
  append("[check]\nreference = { entry = \"plain\", grid = 1, args = [\"y\", \"x\"] }");
  EXPECT_THAT(tune(), ElementsAre(kOk, kWrong, "over_limit")) << run.out;
  EXPECT_THAT(at(2).detail, HasSubstr("is 0 on this GPU"));
  replace("block = 32", "block = \"sm_count\"");
  EXPECT_THAT(refusal(), HasSubstr("only the runner knows sm_count"));
}

TEST_F(PlannedArguments, AConstantCalledSmCountKeepsItsValue) {
  write(kCopy, "N = [1]");
  replace("grid = 1", "grid = \"sm_count\"");
  append("[problem]\nsm_count = 7");
  EXPECT_EQ(planned().candidates.at(0).launches[0].grid[0], 7);
}

}  // namespace
}  // namespace ptxtune::test
