#include "support/tuned_case.hpp"

namespace ptxtune::test {
namespace {

using References = TunedCase;

TEST_F(References, AFirstConfigurationThatFailsGivesWayToTheNext) {
  write_kernel("[0, 1, 2, 3, 4, 5]", R"(if (mode == 0) { for (int j = 0; j < 10000; ++j) __nanosleep(1000000); }
  if (mode == 1) __trap();
  if (mode != 2 || i > 0) y[i] = mode == 5 ? 0 : x[i];)");
  const std::vector<std::string> flags{"--timeout", "1"};
  const auto expected = ElementsAre("timeout", "fault", kWrong, kOk, kOk, kWrong);
  ASSERT_THAT(tune(flags), expected);
  EXPECT_EQ(run.status.code, 0);
  EXPECT_EQ(verdicts.reference, at(3).id);
  EXPECT_THAT(verdicts.check, HasSubstr("MODE=3"));
  ASSERT_THAT(tune(flags), expected) << "resumed";
  EXPECT_EQ(verdicts.reference, at(3).id);
}

class ReferenceCommands : public TunedCase {
 protected:
  void SetUp() override {
    for (const char* program : {"python3", "/usr/bin/python3"}) {
      if (python_.empty() && run_captured({.argv = {"env", program, "-c", "import numpy"}}).status.code == 0)
        python_ = program;
    }
    if (python_.empty()) GTEST_SKIP() << "needs NumPy";
  }

  /// `code` sees the input `x`, and `save(name, array)`.
  void use_script(const std::string& code) {
    folder.write("reference.py", R"(import json, sys, numpy as np
open("calls", "a").write("x")
x, problem = np.load(sys.argv[1] + "/x.npy"), json.load(open(sys.argv[1] + "/problem.json"))
save = lambda name, array: np.save(f"{sys.argv[2]}/{name}.npy", array)
print("chatter")
)" + code);
    if (read_file(folder / "spec.toml").find("command") != std::string::npos) return;
    append(fmt::format("[check]\nreference = {{ command = [\"{}\", \"reference.py\"] }}", python_));
  }

 private:
  std::string python_;
};

TEST_F(ReferenceCommands, GiveTheExpectedValuesOfEverySetOfInputs) {
  write_kernel(
      "[0, 1, 2]",
      "if (mode == 2 && kept[i] == 0) kept[i] = x[i];\ny[i] = mode == 0 ? x[i] : 3 * (mode == 1 ? x[i] : kept[i]);\n"
      "if (mode == 1) __nanosleep(20000);",
      "__device__ float kept[128];");
  use_script(R"(save("y", 3 * x.astype("f8").reshape(8, 16)))");
  EXPECT_EQ(run_ptxtune({"validate", folder / "spec.toml"}).status.code, 0);
  EXPECT_EQ(run_ptxtune({"space", folder / "spec.toml"}).status.code, 0);
  EXPECT_FALSE(fs::exists(folder / "calls"));

  ASSERT_THAT(tune(), ElementsAre(kWrong, kOk, kWrong));
  EXPECT_THAT(at(2).detail, HasSubstr("second set of inputs"));
  EXPECT_THAT(run.out, Not(HasSubstr("chatter")));
  EXPECT_EQ(run_runner({folder / "out", "-o", folder / "out/verdicts.json", "--fresh"}).status.code, 0);
  EXPECT_THAT(statuses(), ElementsAre(kWrong, kOk, kWrong));
  EXPECT_EQ(read_file(folder / "calls"), "xxxxx");
}

TEST_F(ReferenceCommands, MayFailOnInputsThatTheUserNeverGave) {
  write_kernel("[0]", "y[i] = sqrtf(fabsf(x[i]));");
  use_script("assert x.min() >= 0\nsave(\"y\", np.sqrt(x))");
  ASSERT_THAT(tune(), ElementsAre(kOk));
  EXPECT_THAT(at(0).audit.value().inputs,
              AllOf(testing::Contains(InputSet::kSpiky), Not(testing::Contains(InputSet::kSigned))));
}

TEST_F(ReferenceCommands, AreAskedForLivelierInputsWhereTheirOutputsAreBlank) {
  write_kernel("[0, 1]", "y[i] = mode ? 0 : 2 * x[i];");
  replace(R"("random")", R"("zeros")");
  use_script(R"(save("y", 2 * x))");
  EXPECT_THAT(tune(), ElementsAre(kOk, kWrong));
  EXPECT_EQ(run.status.code, 0);
}

TEST_F(ReferenceCommands, SeeTheProblemAndMayAnswerBf16InAnyFloatType) {
  use("tiny-outputs");
  use_script(R"(assert problem == {"n": 256}
save("y", np.exp(x) / np.exp(x).sum()))");
  EXPECT_THAT(tune(), ElementsAre(kOk, kWrong, kWrong));
}

TEST_F(ReferenceCommands, ThatFailAreRefusedWithTheCause) {
  write_kernel("[0]", "y[i] = x[i];");
  use_script("1 / 0");
  EXPECT_THAT(refusal(), AllOf(HasSubstr("ZeroDivisionError"), HasSubstr("spec.toml:15"), HasSubstr("exit code 1")));
  use_script("");
  EXPECT_THAT(refusal(), HasSubstr("wrote no y.npy"));
  use_script(R"(save("y", x[1:]))");
  EXPECT_THAT(refusal(), HasSubstr("has 127 elements, but 128"));
  replace("command = [", R"(command = ["no-such-program", )");
  EXPECT_THAT(refusal(), HasSubstr("cannot start no-such-program"));
  EXPECT_FALSE(fs::exists(folder / "out/plan.json"));
}

}  // namespace
}  // namespace ptxtune::test
