#include "formats/data.hpp"
#include "support/tuned_case.hpp"

namespace ptxtune::test {
namespace {

using Tolerances = TunedCase;

TEST_F(Tolerances, ZerosAndAConstantAreNoSoftmax) {
  use("tiny-outputs");
  ASSERT_THAT(tune(), ElementsAre(kOk, kWrong, kWrong));
  EXPECT_THAT(run.out, HasSubstr("2 of 2 configurations with MODE=1 or 2 are wrong_result, and no other is"));
  EXPECT_THAT(at(1).detail, HasSubstr("but so would an output of zeros"));
  EXPECT_THAT(exported(), Not(HasSubstr("WARNING")));
}

TEST_F(Tolerances, AGivenOneKeepsItsMeaningAndDrawsACautionWhenZerosPass) {
  use("tiny-outputs");
  append("[check]\natol = 0.01");
  ASSERT_THAT(tune(), Each(kOk));
  EXPECT_THAT(run.out, HasSubstr("an output of all zeros would pass"));
  EXPECT_THAT(exported(), HasSubstr("WARNING for K. Loose tolerance"));
  EXPECT_EQ(at(0).accuracy.at(0).atol, 0.01);
  EXPECT_EQ(at(0).accuracy.at(0).rtol, 0);
}

TEST_F(Tolerances, EverySplitOfALongSumPasses) {
  use("split-sum");
  ASSERT_THAT(tune({"--set", on_real_gpu() ? "m=64" : "m=16", "--set", on_real_gpu() ? "depth=32768" : "depth=2048"}),
              Each(kOk));
  const Accuracy& accuracy = at(3).accuracy.at(0);
  EXPECT_GT(accuracy.max_abs_error, 1e-5) << "the fixed atol would have done";
  EXPECT_LT(accuracy.max_abs_error, accuracy.atol);
}

TEST_F(Tolerances, AtomicSumsPassAndATooTightToleranceIsExplained) {
  use("atomic-sum");
  // The fake driver's order is the same every time, unless a kernel's own state changes it.
  const std::string size = on_real_gpu() ? "n=16777216" : "n=2048";
  const std::string bins = on_real_gpu() ? "bins=4096" : "bins=16";
  if (!on_real_gpu()) {
    replace("__global__", "__device__ unsigned turns[2048];\n__global__", "k.cu");
    replace("x[i]", "x[(i + bins * 7 * turns[i]++) % n]", "k.cu");
  }
  EXPECT_THAT(tune({"--set", size, "--set", bins}), Each(kOk));
  if (on_real_gpu()) {
    EXPECT_THAT(tune({"--set", "n=4194304"}), Each(kOk));
    EXPECT_THAT(tune({"--set", "n=4194304", "--set", "bins=1"}), Each(kOk));
  }
  append("[check]\nrtol = 1e-9");
  EXPECT_THAT(tune({"--set", size, "--set", bins}), Each(kWrong));
  EXPECT_THAT(run.err, AllOf(HasSubstr("output varies between runs"), HasSubstr("would pass")));
}

TEST_F(Tolerances, APrecisionGivesTheDefaultOfACoarserTypeAndNeverOfAFinerOne) {
  write_kernel("[0, 1, 2, 3]", "y[i] = x[i] * (mode == 0 ? 1 : mode == 1 ? 1.00001f : mode == 2 ? 1.005f : 1.03f);");
  append("[check]\nprecision = \"f16\"");
  EXPECT_THAT(tune(), ElementsAre(kOk, kOk, kOk, kWrong));
  replace("\"f16\"", "\"f64\"");
  EXPECT_THAT(tune(), ElementsAre(kOk, kOk, kWrong, kWrong));
  replace("\"f64\"", "\"i32\"");
  EXPECT_THAT(refusal(), HasSubstr("takes a float type"));
}

TEST_F(Tolerances, SentinelsDoNotLoosenTheRest) {
  write_kernel("[0, 1]", "y[i] = i % 16 ? 3.4028235e38f : (x[i] - 0.5f) * (mode ? 1.01f : 1);");
  EXPECT_THAT(tune(), ElementsAre(kOk, kWrong));
}

TEST_F(Tolerances, AConstantFailsEvenWhereTheValuesHardlyVary) {
  write_kernel("[0, 1, 2]", "y[i] = mode == 0 ? 1e5f + x[i] : mode == 1 ? 1e5f + x[i] * 0.99f : 1e5f;");
  ASSERT_THAT(tune(), ElementsAre(kOk, kOk, kWrong));
  EXPECT_THAT(at(2).detail, HasSubstr("all 128 elements are 100000"));
}

TEST_F(Tolerances, ASingleSumThatCancelsByChanceIsJudgedByItsUsualSize) {
  // On the planned inputs the result is about 0.001, and a rounding error of 1e-6 is a thousandth of that.
  write_kernel("[0, 1]", "if (i == 0) y[0] = x[0] * 100 - FIRST * 100 + 0.001f + mode * 4e-6f;", "#define FIRST 0");
  replace(R"(y = { type = "f32", len = 128)", R"(y = { type = "f32", len = 1)");
  float first = 0;
  initial_bytes({"x", ElementType::kF32, 1L, Role::kIn, default_random("x", ElementType::kF32)}, 1, PlanFolder({}))
      .copy(reinterpret_cast<char*>(&first), sizeof first);
  replace("FIRST 0", fmt::format("FIRST {}f", first), "k.cu");
  ASSERT_THAT(tune(), Each(kOk));
  EXPECT_GT(at(1).accuracy.at(0).max_rel_error, 1e-3);
}

TEST_F(Tolerances, AFailureGivesTheWorstElementAndAToleranceThatDoesPass) {
  write_kernel("[0, 1]", "y[i] = i + (mode && i == 3 ? 0.125f : mode && i == 70 ? 0.5f : 0);");
  ASSERT_THAT(tune(), ElementsAre(kOk, kWrong));
  EXPECT_THAT(at(1).detail,
              HasSubstr("2 of 128 elements mismatch, first at index 3: got 3.125, expected 3; worst at index 70: "
                        "got 70.5, expected 70 (rtol = 0.0001, atol = 1 would pass)"));
  const Accuracy& accuracy = at(1).accuracy.at(0);
  EXPECT_EQ(accuracy.max_abs_error, 0.5);
  EXPECT_DOUBLE_EQ(accuracy.max_rel_error, 0.125 / 3);
  append("[check]\nrtol = 0.0001\natol = 1");
  EXPECT_THAT(tune(), Each(kOk));
}

TEST_F(Tolerances, AWrittenValueThatEqualsThePoisonIsAMismatch) {
  write_kernel("[0, 1, 2]", "if (mode < 2) y[i] = mode ? __int_as_float(-1) : x[i];");
  ASSERT_THAT(tune(), ElementsAre(kOk, kWrong, kWrong));
  EXPECT_THAT(at(1).detail, AllOf(HasSubstr("128 of 128 elements mismatch"), Not(HasSubstr("never written"))));
  EXPECT_THAT(at(2).detail, HasSubstr("never written"));

  replace(R"(y = { type = "f32")", R"(y = { type = "i32")");
  replace("mode ? __int_as_float(-1) : x[i]", "__int_as_float(mode ? 0x80000007 : 7)", "k.cu");
  ASSERT_THAT(tune(), ElementsAre(kOk, kWrong, kWrong));
  EXPECT_THAT(at(1).detail, AllOf(HasSubstr("got -2147483641, expected 7"), Not(HasSubstr("never written"))));
  EXPECT_THAT(at(2).detail, HasSubstr("never written"));
}

TEST_F(Tolerances, AShareOfMismatchesIsPermittedButNeverANan) {
  write_kernel("[0, 2, 3, -1]", "y[i] = mode < 0 && i == 0 ? NAN : x[i] + (i < mode);",
               "#define NAN __int_as_float(0x7fc00000)");
  append("[check]\nmismatches = 0.02");
  ASSERT_THAT(tune(), ElementsAre(kOk, kOk, kWrong, kWrong));
  EXPECT_EQ(at(1).accuracy.at(0).mismatches, 2);
  replace("0.02", "2");
  EXPECT_THAT(refusal(), AllOf(HasSubstr("spec.toml:15"), HasSubstr("share")));
}

}  // namespace
}  // namespace ptxtune::test
