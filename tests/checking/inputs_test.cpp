#include "support/tuned_case.hpp"

namespace ptxtune::test {
namespace {

using HarderInputs = TunedCase;

TEST_F(HarderInputs, HaveBothSignsUnlessTheSpecStatesARange) {
  use("negative-inputs");
  ASSERT_THAT(tune(), ElementsAre(kOk, kWrong));
  EXPECT_THAT(at(1).detail, AllOf(HasSubstr("both signs"), HasSubstr("random = [0, 1]")));
  EXPECT_THAT(exported(), AllOf(HasSubstr("ROWMAX_FAST 0"), Not(HasSubstr("WARNING"))));
  const std::string inputs = verdicts.inputs_digest;
  replace(R"("random")", "{ random = [0, 1] }");
  EXPECT_THAT(tune(), Each(kOk));
  EXPECT_EQ(verdicts.inputs_digest, inputs) << "the planned bytes are the same, so the two runs can be diffed";
}

TEST_F(HarderInputs, ShowADroppedTailOfBf16Sums) {
  use("dropped-tail");
  EXPECT_THAT(tune(), ElementsAre(kOk, kWrong, kWrong));
  replace("[8, 32, 64]", "[8, 40, 64]");
  replace(R"("random")", "{ random = [0, 1] }");
  replace(R"("random")", "{ random = [0, 1] }");
  EXPECT_THAT(tune(), ElementsAre(kOk, kOk, kWrong));
}

TEST_F(HarderInputs, ShowASampledMean) {
  use("sampled-mean");
  EXPECT_THAT(tune(), ElementsAre(kOk, kWrong, kWrong));
  replace("i < cols / SKIP; i += 32", "i < cols; i += 32 * SKIP", "k.cu");
  EXPECT_THAT(tune(), ElementsAre(kOk, kWrong, kWrong));
}

TEST_F(HarderInputs, TakeEveryByteUnlessTheSpecStatesARange) {
  use("high-bytes");
  ASSERT_THAT(tune(), ElementsAre(kOk, kWrong));
  EXPECT_THAT(at(1).detail, HasSubstr("8-bit inputs"));
  replace(R"("random")", "{ random = [0, 100] }");
  replace(R"("random")", "{ random = [0, 128] }");
  EXPECT_THAT(tune(), Each(kOk));
}

TEST_F(HarderInputs, KeepTheRangeOfWiderIntegers) {
  write_kernel("[0, 1]", "const int at = ((const int*)x)[i];\nif (mode && unsigned(at) >= 100) __trap();\ny[i] = at;");
  replace(R"("f32", len = 128, role = "in")", R"("i32", len = 128, role = "in")");
  EXPECT_THAT(tune(), Each(kOk));
}

TEST_F(HarderInputs, ProveNothingWhereTheReferenceFaultsOrIsNotFinite) {
  write_kernel("[1]", "if (mode == 0 && x[i] < 0) __trap();\ny[i] = mode ? sqrtf(fabsf(x[i])) : sqrtf(x[i]);");
  append("[check]\nreference = { MODE = 0 }");
  ASSERT_THAT(tune(), ElementsAre(kOk));
  EXPECT_FALSE(at(0).audit.value().inputs.contains(InputSet::kSigned));
  replace("__trap()", "", "k.cu");
  ASSERT_THAT(tune(), ElementsAre(kOk));
  EXPECT_TRUE(at(0).audit.value().inputs.contains(InputSet::kSigned));
  EXPECT_THAT(at(0).cautions, IsEmpty());
}

TEST_F(HarderInputs, ExcuseWhatRoundingDoesToAnIllConditionedOutput) {
  // With both signs, a few of the 4,096 divisors all but cancel.
  write_kernel("[0, 1, 2]", R"(const int row = blockIdx.x * 128 + i;
  float sum = 0;
  for (int j = 0; j < 32; ++j) sum += 0.3f * x[row * 32 + (mode ? 31 - j : j)];
  y[row] = (mode == 2 && sum < 0 ? 1.01f : 1.0f) / sum;)");
  replace(R"(len = 128, role = "in")", R"(len = 131072, role = "in")");
  replace(R"(len = 128, role = "out")", R"(len = 4096, role = "out")");
  replace("grid = 1", "grid = 32");
  append("[check]\nreference = { MODE = 0 }");
  EXPECT_THAT(tune(), ElementsAre(kOk, kOk, kWrong));
}

TEST_F(HarderInputs, LeaveAGivenToleranceItsShareOfTheOutputs) {
  write_kernel("[0, 1]", R"(float sum = 0;
  for (int j = 0; j < 128; ++j) {
    const float term = x[j] * x[(i + j) % 128];
    sum += mode ? __uint_as_float((__float_as_uint(term) + 0x1000) & ~0x1fffu) : term;
  }
  y[i] = sum;)");
  append("[check]\nreference = { MODE = 0 }");
  EXPECT_THAT(tune(), ElementsAre(kOk, kWrong));
  append("rtol = 1e-2");
  EXPECT_THAT(tune(), Each(kOk));
}

TEST_F(HarderInputs, AreLeftOutWhereCandidatesWouldGetDifferentOnes) {
  write_kernel("[0, 1]", "y[i] = x[i];");
  replace(R"(len = 128, role = "in")", R"(len = "128 + 4096 * MODE", role = "in")");
  ASSERT_THAT(tune(), Each(kOk));
  EXPECT_THAT(at(1).audit.value().inputs, ElementsAre(InputSet::kPlanned, InputSet::kSecond, InputSet::kSigned));
}

using BlankOutputs = TunedCase;

TEST_F(BlankOutputs, DoNotLetAnEmptyKernelWin) {
  use("zero-weights");
  EXPECT_THAT(tune(), ElementsAre(kOk, kWrong));
  replace("[64, 0]", "[0, 64]");
  ASSERT_THAT(tune(), ElementsAre(kWrong, kOk));
  EXPECT_EQ(verdicts.best, at(1).id);
}

TEST_F(BlankOutputs, InAFileAreMadeUpForByComparingTheCandidates) {
  use("zero-weights");
  folder.write("y.bin", bytes_of(std::vector<float>(128)));
  append("[check]\nexpected = { y = \"y.bin\" }");
  ASSERT_THAT(tune(), ElementsAre(kOk, kWrong));
  EXPECT_EQ(verdicts.best, at(0).id);
}

TEST_F(BlankOutputs, OfAnEmptyNamedReferenceLeaveNoWinner) {
  use("zero-weights");
  append("[check]\nreference = { TERMS = 0 }");
  for (int round = 0; round < 2; ++round) {
    tune();
    EXPECT_EQ(run.status.code, 1) << round;
    EXPECT_FALSE(verdicts.best);
    EXPECT_THAT(run.err, HasSubstr("the output of TERMS=64 depends on those"));
    if (round == 0) replace(R"("zeros")", R"("normal")");
  }
}

TEST_F(BlankOutputs, ThatAreUntouchedOnAllInputsLeaveNoWinner) {
  write_kernel("[0, 1]", "if (mode > 1) y[i] = x[i];");
  replace(R"(role = "out")", R"(role = "inout", init = "random")");
  EXPECT_THAT(tune(), Each(kOk));
  EXPECT_EQ(run.status.code, 1);
  EXPECT_EQ(verdicts.doubt.value().kind, Doubt::Kind::kBlankOutputs);
  EXPECT_THAT(run.out, HasSubstr("a kernel that does nothing would pass"));
  EXPECT_EQ(run_ptxtune({"export", folder / "out"}).status.code, 1);
}

TEST_F(BlankOutputs, OfASortOfSortedKeysShowOnceThoseAreStirred) {
  write_kernel("[0, 1]", R"(int* keys = (int*)y;
  int rank = 0;
  const int own = keys[i];
  for (int j = 0; j < 128; ++j) rank += keys[j] < own;
  __syncthreads();
  keys[mode ? i : rank] = own;)");
  replace(R"("f32", len = 128, role = "out")", R"("i32", len = 128, role = "inout", init = "iota")");
  append("[check]\nreference = { MODE = 0 }");
  EXPECT_THAT(tune(), ElementsAre(kOk, kWrong));
  EXPECT_EQ(run.status.code, 0);
}

TEST_F(BlankOutputs, AreAnAnswerWhereZerosAreWrittenOverPoisonWhateverTheInputs) {
  write_kernel("[0, 1, 2]", "if (mode < 2) y[i] = 0;");
  EXPECT_THAT(tune(), ElementsAre(kOk, kOk, kWrong));
  EXPECT_EQ(run.status.code, 0);
}

}  // namespace
}  // namespace ptxtune::test
