#include "support/tuned_case.hpp"

namespace ptxtune::test {
namespace {

/// Two versions of a kernel, tuned and then compared as a CI job would.
class TwoVersions : public TunedCase {
 protected:
  /// `body` sets `s` from `x`, for element `i` of `n`.
  void measure(const std::string& side, const std::string& body, std::vector<std::string> flags = {},
               Environment environment = {}) {
    folder.write("k.cu", fmt::format(R"(__global__ void k({}* y, const float* x, int n) {{
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i >= n) return;
  float s = 0;
  {}
  y[i] = s;
}})",
                                     type == "f32" ? "float" : "int", body));
    folder.write("spec.toml", fmt::format(R"toml([kernel]
name = "k"
source = "k.cu"
[space]
start = {{ BLOCK = 32 }}
[space.dims]
BLOCK = [32, 128]
[buffers]
{0} = {{ type = "{1}", len = {2}, role = "out" }}
x = {{ type = "f32", len = {2}, role = "in", init = "normal" }}
[[launch]]
grid = "ceil_div({2}, BLOCK)"
block = "BLOCK"
args = ["{0}", "x", {{ i32 = {2} }}]
{3})toml",
                                          output, type, length, more));
    fs::remove_all(folder / "out");
    resume(side, std::move(flags), std::move(environment));
  }

  void resume(const std::string& side, std::vector<std::string> flags, Environment environment = {}) {
    tune(std::move(flags), std::move(environment));
    ASSERT_EQ(run.status.code, 0) << run.err << run.out;
    folder.write(side + ".json", read_file(folder / "out/verdicts.json"));
  }

  int diff(std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {"diff", folder / "old.json", folder / "new.json"});
    return ptxtune(std::move(flags));
  }

  int diff_of_answers(const std::string& body) {
    measure("new", body);
    return diff({"--threshold", "10000"});
  }

  static std::string taking(const std::string& steps) {
    return fmt::format("const float v = x[i];\n#pragma unroll 1\nfor (int k = 0; k < {}; ++k) s = s * 0.5f + v;",
                       steps);
  }

  std::string output = "y";
  std::string type = "f32";
  int length = 2000;
  std::string more;
};

const std::string kForwards = "for (int k = 0; k < 40; ++k) s += x[(i + k) % n] * x[k];";
const std::string kBackwards = "for (int k = 39; k >= 0; --k) s += x[(i + k) % n] * x[k];";

TEST_F(TwoVersions, AChangedAnswerFailsAndAnotherOrderOfASumPasses) {
  for (const int elements : {50, 2000}) {
    length = elements;
    measure("old", kForwards);
    const Answer forwards = verdicts.answers.at(0);
    EXPECT_EQ(diff_of_answers(kBackwards), 0) << run.out;
    EXPECT_NE(verdicts.answers.at(0).samples, forwards.samples);
    EXPECT_THAT(run.out, Not(HasSubstr("only statuses and times")));
    EXPECT_EQ(diff_of_answers(kForwards + "s *= 1.01f;"), 1);
    EXPECT_THAT(run.out, AllOf(HasSubstr("Regression: the answers have changed"), HasSubstr("'y' differs in")));
  }
  EXPECT_EQ(diff({"--threshold", "10000", "--accept-new-answers"}), 0);
  EXPECT_THAT(run.out, HasSubstr("'y' differs in"));
}

TEST_F(TwoVersions, OneChangedElementFails) {
  for (const char* elements : {"f32", "i32"}) {
    type = elements;
    measure("old", kForwards);
    const Answer& answer = verdicts.answers.at(0);
    const std::uint64_t unsampled = answer.start_of(100) + (answer.sampled_in(100) == answer.start_of(100) ? 1 : 0);
    EXPECT_EQ(diff_of_answers(kForwards + fmt::format("if (i == {}) s += 2;", unsampled)), 1);
    EXPECT_THAT(run.out, HasSubstr(type == "f32" ? "differs among its elements 781 to 788" : "has other contents"));
  }
}

TEST_F(TwoVersions, SentinelsHideNoChangeAndARenamedOutputIsNone) {
  const std::string masked = kForwards + "if (i % 2 == 0) s = -1e30f;";
  measure("old", masked);
  EXPECT_EQ(diff_of_answers(masked + "else s += 1;"), 1) << run.out;
  output = "result";
  EXPECT_EQ(diff_of_answers(masked), 0) << run.out;
}

TEST_F(TwoVersions, AShareOfMismatchesIsAllowedFor) {
  more = "[check]\nmismatches = 0.02";
  measure("old", kForwards);
  EXPECT_EQ(diff_of_answers(kForwards + "if (i % 50 == 0) s += 9;"), 0) << run.out;
  EXPECT_EQ(diff_of_answers(kForwards + "if (i % 3 == 0) s += 9;"), 1) << run.out;
}

TEST_F(TwoVersions, AResumedRunKeepsItsAnswersAndAnOlderFileGetsThem) {
  measure("old", kForwards);
  Verdicts older = verdicts;
  const std::vector<Answer> answers = std::exchange(older.answers, {});
  tune();
  EXPECT_EQ(verdicts.answers, answers);
  write_verdicts(folder / "new.json", older);
  EXPECT_EQ(diff(), 0);
  EXPECT_THAT(run.out, HasSubstr("The new file holds no outputs, so only statuses and times are compared"));
  write_verdicts(folder / "out/verdicts.json", older);
  tune();
  EXPECT_EQ(verdicts.answers, answers);
}

TEST_F(TwoVersions, ASlowerStartFailsThoughItNeverWins) {
  length = 256;
  measure("old", taking("(BLOCK == 32 ? 600 : 64)"));
  measure("new", taking("(BLOCK == 32 ? 3000 : 64)"));
  EXPECT_GE(at(0).times_ms.size(), 5);
  EXPECT_NE(at(0).stop_reason, StopReason::kDropped);
  EXPECT_EQ(diff({"--threshold", "50"}), 1);
  EXPECT_THAT(run.out, HasSubstr("Regression: start +"));
}

TEST_F(TwoVersions, WhatTheBudgetCutOffDoesNotPass) {
  length = 256;
  measure("old", taking("(BLOCK == 32 ? 400 : 64)"));
  // The start is measured alone at first, or the one that hangs might be ready sooner and use up the budget.
  measure("new", taking("64") + "if (BLOCK == 128) for (int k = 0; k < 20000; ++k) __nanosleep(1000000);",
          {"--evals", "1"});
  resume("new", {"--budget", "6", "--strategy", "exhaustive"});
  EXPECT_EQ(diff({"--threshold", "50"}), 3);
  EXPECT_THAT(run.out, HasSubstr("measure again: the old winner, BLOCK=128, was not measured"));
  measure("old", taking("64"));
  EXPECT_EQ(diff({"--threshold", "50"}), 3);
  EXPECT_THAT(run.out, HasSubstr("BLOCK=128, was not measured: still running"));
}

TEST_F(TwoVersions, ASlowDownOnASharedGpuMustBeMeasuredAgain) {
  if (on_real_gpu()) GTEST_SKIP() << "needs the fake driver's other users";
  length = 256;
  const Environment shared{{"FAKE_CUDA_OTHER_PROCESSES", "1"}};
  measure("old", taking("64"), {}, shared);
  measure("new", taking("64"), {}, shared);
  EXPECT_EQ(diff(), 0) << run.out;
  measure("new", taking("640"), {}, shared);
  EXPECT_EQ(diff(), 3);
  EXPECT_THAT(run.out, AllOf(HasSubstr("measure again"), HasSubstr("shared_gpu")));
}

}  // namespace
}  // namespace ptxtune::test
