#include "support/tuned_case.hpp"

namespace ptxtune::test {
namespace {

using testing::Contains;

/// Each kernel has right configurations that differ, and wrong ones that look like them.
class Kinship : public TunedCase {
 protected:
  /// The kernel has 2,048 threads. `i` is the thread, and `MODE` the dimension.
  void write(const std::string& modes, const std::string& output, const std::string& pointer, const std::string& body) {
    folder.write("k.cu", fmt::format("__global__ void k({}* y, const float* x, int* counter) {{\n"
                                     "  const int i = blockIdx.x * 128 + threadIdx.x;\n{}\n}}\n",
                                     pointer, body));
    folder.write("spec.toml", fmt::format(R"([kernel]
name = "k"
source = "k.cu"
[space.dims]
MODE = {}
[buffers]
x = {{ type = "f32", len = 2048, role = "in", init = "normal" }}
y = {{ {}, role = "out" }}
counter = {{ type = "i32", len = 1, role = "scratch", init = "zeros" }}
[[launch]]
grid = 16
block = 128
args = ["y", "x", "counter"]
)",
                                          modes, output));
  }

  void write_partial_sums(const std::string& modes) {
    write(modes, R"(type = "f32", len = 256, init = "zeros")", "float", R"(
  const int parts = MODE % 10, row = i / 64, part = i / 8 % 8, column = i % 8;
  if (row >= 4 || part >= parts - (MODE / 10 == 1)) return;
  float sum = 0;
  for (int k = part; k < 64; k += parts) sum += x[(row * 64 + k) * 8 + column];
  y[i + (MODE / 10 == 2 && column < 2 ? 1 - 2 * column : 0)] = sum;)");
  }

  void write_rounding(const std::string& modes, const std::string& stored) {
    write(modes, R"(type = "u8", len = 2048)", "unsigned char", R"(
  const int wrong = i == 77 ? (MODE == 1 ? 1 : MODE == 2 ? 3 : 0) : MODE == 3 && i % 16 == 0;
  const int step = __float2int_rn(fminf(fabsf(x[i]), 3.0f) * 3) + wrong;
  y[i] = )" + stored + ";");
  }
};

TEST_F(Kinship, PartialSumsAgreeUnlessAPartIsMissingOrMisplaced) {
  write_partial_sums("[1, 2, 4, 8, 14, 24]");
  EXPECT_THAT(tune(), ElementsAre(kOk, kOk, kOk, kOk, kWrong, kWrong));
  EXPECT_THAT(at(3).cautions, Contains(Caution::kPartialSums));
  EXPECT_THAT(run_ptxtune({"report", folder / "out"}).out, HasSubstr("Partial sums"));
  EXPECT_GT(at(4).refused_run_ms, 0);
}

TEST_F(Kinship, ANamedReferenceIsTakenAtItsWord) {
  write_partial_sums("[1, 2]");
  append("[check]\nreference = { MODE = 1 }");
  EXPECT_THAT(tune(), ElementsAre(kOk, kWrong));
}

TEST_F(Kinship, ADroppedTailIsNoPartialSum) {
  write("[0, 1, 2]", R"(type = "bf16", len = 2048, init = "zeros")", "unsigned short",
        "if (i < 2048 - 32 * (MODE == 2)) y[i] = __float_as_uint(1 + x[i] * x[i]) >> 16;");
  EXPECT_THAT(tune(), ElementsAre(kOk, kOk, kWrong));
}

TEST_F(Kinship, AtomicsMayDecideTheOrder) {
  write("[0, 1, 2, 3]", R"(type = "f32", len = 2048)", "float", R"(
  const int own = MODE == 3 ? i / 2 : i ^ (MODE * 5);
  y[atomicAdd(counter, 1)] = x[own];)");
  EXPECT_THAT(tune(), ElementsAre(kOk, kOk, kOk, kWrong));
  EXPECT_THAT(at(1).cautions, Contains(Caution::kAtomicOrder));
  EXPECT_THAT(verdicts.answers, IsEmpty());
}

TEST_F(Kinship, AQueueOfWorkExcusesNoOrder) {
  write("[0, 1, 2]", R"(type = "f32", len = 2048)", "float", R"(
  const int task = atomicAdd(counter, 1);
  y[task] = x[task ^ (MODE == 2)];)");
  EXPECT_THAT(tune(), ElementsAre(kOk, kOk, kWrong));
}

TEST_F(Kinship, AtomicsExcuseOnlyTheOutputThatTheyPlace) {
  write("[0, 1, 2]", R"(type = "f32", len = 2048)", "float", R"(
  if (i < 8) counter[1 + atomicAdd(counter, 1)] = 7;
  y[i ^ (MODE == 2)] = x[i];)");
  replace("len = 1,", "len = 9,");
  EXPECT_THAT(tune(), ElementsAre(kOk, kOk, kWrong));
}

constexpr const char* kDraw = R"(
  unsigned word = MODE == 6 ? threadIdx.x : i, key = MODE + 1;
  for (int round = 0; round < 8; ++round, key += 0x9E3779B9)
    word = __umulhi(word + 1, 0xD2511F53) ^ key ^ (word * 0xD2511F53 >> 7);
  const float unit = (word & 0xffff) / 65536.0f;
)";

TEST_F(Kinship, AnotherMaskAgreesUnlessItRepeatsOrItsOddsOrItsValuesDiffer) {
  write("[0, 1, 2, 3, 4, 5, 6]", R"(type = "f32", len = 2048)", "float", std::string(kDraw) + R"(
  const bool drops = unit < (MODE == 3 ? 0.4f : 0.2f) || (MODE == 5 && i >= 2000);
  y[i] = drops ? 0 : x[i] * (MODE == 4 ? 1.0f : 1.25f);)");
  EXPECT_THAT(tune(), ElementsAre(kOk, kOk, kOk, kWrong, kWrong, kWrong, kWrong));
  EXPECT_THAT(at(1).cautions, Contains(Caution::kRandomStream));
}

TEST_F(Kinship, GeneratorsAgreeByTheirDistribution) {
  write("[0, 1, 2, 3]", R"(type = "f32", len = 2048)", "float",
        std::string(kDraw) + "y[i] = MODE == 3 ? unit * unit : unit;");
  replace("len = 2048, role = \"in\"", "len = 1, role = \"in\"");
  EXPECT_THAT(tune(), ElementsAre(kOk, kOk, kOk, kWrong));
}

TEST_F(Kinship, AFewRoundedIntegersMayBeOneStepOff) {
  for (const char* stored : {"step", "step << 4 | 5"}) {
    write_rounding("[0, 1, 2, 3]", stored);
    append("[check]\nreference = { MODE = 0 }");
    EXPECT_THAT(tune({"--fresh"}), ElementsAre(kOk, kOk, kWrong, kWrong)) << stored;
    EXPECT_THAT(at(1).cautions, Contains(Caution::kRoundedIntegers));
  }
}

TEST_F(Kinship, IntegersStayExactWhereTheSpecSaysSoOrNoneCameOfRounding) {
  write_rounding("[0, 1]", "step");
  append("[check]\nreference = { MODE = 0 }\natol = 0");
  EXPECT_THAT(tune(), ElementsAre(kOk, kWrong));
  write_rounding("[0, 1]", "i % 100 + wrong;\n  *counter = step");
  append("[check]\nreference = { MODE = 0 }");
  EXPECT_THAT(tune({"--fresh"}), ElementsAre(kOk, kWrong));
}

TEST_F(Kinship, AFewFloatsMayCancel) {
  // Element 300 is a small difference of large terms. Element 900 is off by as much for no reason.
  write("[0, 1, 2]", R"(type = "f32", len = 2048)", "float", R"(
  const float large = 1000 * (2 + x[0] * x[0]), same = 1000 * (2 + x[1] * x[1]);
  y[i] = x[i] + (i == 300 ? large - same - 1000 * (x[2] * x[2] - x[3] * x[3]) + 0.02f * (MODE == 1) : 0) +
         (i == 900 && MODE == 2 ? 0.02f : 0);)");
  replace(R"(len = 2048, role = "in", init = "normal")", R"(role = "in", init = { file = "x.bin" })");
  std::vector<float> x(2048);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = i < 4 ? 1.5F : static_cast<float>(i % 7) - 3.25F;
  folder.write("x.bin", std::string(bytes_of(x)));
  append("[check]\nreference = { MODE = 0 }");
  EXPECT_THAT(tune(), ElementsAre(kOk, kOk, kWrong));
}

TEST_F(Kinship, AFloatAmongLargeNeighboursMayBeAsFarOffAsTheyMay) {
  write("[0, 1, 2]", R"(type = "f32", len = 2048)", "float", R"(
  const float scale = i < 256 && i != 100 ? 1 << i / 32 : 1;
  y[i] = scale * (2 + __sinf(i)) + ((i == 100 && MODE == 1) || (i == 900 && MODE == 2) ? 0.002f : 0);)");
  append("[check]\nreference = { MODE = 0 }");
  EXPECT_THAT(tune(), ElementsAre(kOk, kOk, kWrong));
}

}  // namespace
}  // namespace ptxtune::test
