#include <algorithm>
#include <map>

#include "support/tuned_case.hpp"

namespace ptxtune::test {
namespace {

class Elections : public TunedCase {
 protected:
  void start_with(const std::string& config) {
    replace("[space.dims]", "[space]\nstart = { " + config + " }\n[space.dims]");
  }

  /// What the user is told.
  std::string expect_no_winner() {
    tune();
    EXPECT_EQ(run.status.code, 1);
    EXPECT_FALSE(verdicts.best);
    EXPECT_EQ(run_ptxtune({"export", folder / "out"}).status.code, 1);
    return run.err;
  }

  static constexpr const char* kHalfOrWhole =
      "float sum = 0;\nfor (int j = 0; j < (mode < 10 ? 64 : 128); ++j) sum += x[j];\ny[i] = sum * i;";
};

TEST_F(Elections, TheMajorityOutvotesAWrongFirstConfiguration) {
  use("wrong-first");
  for (const char* round : {"first", "resumed"}) {
    ASSERT_THAT(tune(), ElementsAre(kWrong, kOk, kOk, kOk)) << round;
    EXPECT_EQ(run.status.code, 0);
    // Whichever of them was compiled first.
    EXPECT_THAT(verdicts.reference, testing::AnyOf(at(1).id, at(2).id, at(3).id)) << round;
    EXPECT_THAT(exported(), Not(HasSubstr("WARNING")));
  }
  replace("256]", "256, 512]");
  EXPECT_THAT(tune(), ElementsAre(kWrong, kOk, kOk, kOk, kOk));
}

TEST_F(Elections, ThoseThatAreWrongEachInItsOwnWayAreOutvotedToo) {
  write_kernel("[0, 1, 2, 3, 4, 5]", "y[i] = x[i] * (mode == 0 ? 2 : mode == 1 ? 3 : 1 + mode * 1e-6f);");
  EXPECT_THAT(tune(), ElementsAre(kWrong, kWrong, kOk, kOk, kOk, kOk));
  replace("1e-6f", "0.1f", "k.cu");
  EXPECT_THAT(expect_no_winner(), HasSubstr("nothing shows which are right"));
}

TEST_F(Elections, AnEvenSplitHasNoWinnerUntilTheLineIsAddedOrAStart) {
  use("positive-inputs");
  replace("[0, 1]", "[1, 0]");
  for (const char* round : {"first", "resumed"}) {
    EXPECT_THAT(expect_no_winner(), AllOf(HasSubstr("reference = { MODE = 0 }"), HasSubstr("reference = { MODE = 1 }"),
                                          HasSubstr("both signs")))
        << round;
  }
  const std::string spec = read_file(folder / "spec.toml");
  append("[check]\nreference = { MODE = 0 }");
  EXPECT_THAT(tune(), ElementsAre(kWrong, kOk));
  folder.write("spec.toml", spec);
  start_with("MODE = 0");
  ASSERT_THAT(tune(), ElementsAre(kOk, kWrong));
  EXPECT_EQ(verdicts.best, verdicts.start);
}

TEST_F(Elections, SlowConfigurationsAreAskedAboutHarderInputsToo) {
  write_kernel("[0, 1, 2]", "y[i] = mode ? fmaxf(x[i], 0) : x[i];\nif (mode) __nanosleep(200000);");
  EXPECT_THAT(tune(), ElementsAre(kWrong, kOk, kOk));
}

TEST_F(Elections, DroppedTermsSettleAnEvenSplit) {
  write_kernel("[0, 1, 10, 11]", kHalfOrWhole);
  EXPECT_THAT(tune(), ElementsAre(kWrong, kWrong, kOk, kOk));
}

TEST_F(Elections, SignsThatOpposeEachOtherLeaveNoWinner) {
  write_kernel("[0, 1, 10]", kHalfOrWhole);
  EXPECT_THAT(expect_no_winner(), HasSubstr("group 1 is the majority, but group 2 uses input elements"));
  write_kernel("[0, 10]", kHalfOrWhole);
  start_with("MODE = 0");
  EXPECT_THAT(expect_no_winner(), HasSubstr("`start` is in group 1, but group 2 uses input elements"));
  write_kernel("[0, 1, 2]", "y[i] = x[i] * (mode ? 2 : 3);");
  start_with("MODE = 0");
  EXPECT_THAT(expect_no_winner(), HasSubstr("group 2 is the majority, but `start` is in group 1"));
}

TEST_F(Elections, AMajorityWithFaultsOfItsOwnHasNoVote) {
  const std::map<std::string, std::string> faults{
      {"NaN", "y[i] = mode < 3 && i == 5 ? sqrtf(-1 - fabsf(x[i])) : x[i];"},
      {"unwritten", "if (mode == 3 || i > 0) y[i] = x[i];"},
      {"poison", "y[i] = mode < 3 ? fmaxf(tmp[i], 2 * x[i]) : x[i];"},
      {"guard", "y[i] = x[i + (mode < 3)];"}};
  for (const auto& [name, body] : faults) {
    write_kernel("[0, 1, 2, 3]", body);
    append("[check]\nequal_nan = true");
    EXPECT_THAT(tune({"--fresh"}), ElementsAre(kWrong, kWrong, kWrong, kOk)) << name;
    EXPECT_EQ(run.status.code, 0) << name;
  }
}

TEST_F(Elections, ASearchIsNotMisledByAWrongFirstConfiguration) {
  write_kernel("{ from = 0, to = 39 }", "y[i] = x[i] * (mode ? 2 : 3);");
  const std::vector<std::string> all = tune({}, {{"PTXTUNE_LOG", "debug"}});
  EXPECT_EQ(std::ranges::count(all, kOk), 39);
  EXPECT_THAT(run.err, Not(HasSubstr("MODE=20 wrong_result")));
}

TEST_F(Elections, ShardsThatElectDifferentlyAreSettledByTheRunner) {
  write_kernel("[0, 1, 2, 3, 4, 5, 6, 7]", "y[i] = x[i] * (mode == 0 || mode == 2 || mode == 4 ? 3 : 2);");
  ASSERT_EQ(run_ptxtune({"plan", folder / "spec.toml", "--arch", "sm_90", "-o", folder / "out"}).status.code, 0);
  for (const char* shard : {"0", "1"})
    run_runner({folder / "out", "--shard", fmt::format("{}/2", shard), "-o", folder / fmt::format("{}.json", shard)});
  run_ptxtune({"merge", folder / "0.json", folder / "1.json", "-o", folder / "out/verdicts.json"});
  EXPECT_EQ(run_ptxtune({"export", folder / "out"}).status.code, 1);
  EXPECT_EQ(run_runner({folder / "out", "-o", folder / "out/verdicts.json"}).status.code, 0);
  EXPECT_THAT(statuses(), ElementsAre(kWrong, kOk, kWrong, kOk, kWrong, kOk, kOk, kOk));
}

TEST_F(Elections, FailuresThatLineUpAreCountedAmongAllWithTheirValue) {
  use("lined-up");
  tune();
  EXPECT_THAT(run.out, AllOf(HasSubstr("3 of 6 configurations with A=2 are fault"),
                             HasSubstr("3 of 6 configurations with A=2 are wrong_result")));
}

using Ties = TunedCase;

TEST_F(Ties, GoToTheStartOrElseTheFirstOnEveryRun) {
  if (on_real_gpu()) GTEST_SKIP() << "it scripts the fake driver";
  write_kernel("[5, 4, 3, 2, 1, 0]", "y[i] = x[i];");
  for (const char* stopping : {"race", "fixed"}) {
    for (int seed = 1; seed <= 4; ++seed) {
      tune({"--fresh", "--stopping", stopping},
           {{"FAKE_CUDA_NOISE", "0.004"}, {"FAKE_CUDA_SEED", std::to_string(seed)}});
      EXPECT_EQ(verdicts.best, at(0).id) << stopping << " " << seed;
    }
  }
  replace("[space.dims]", "[space]\nstart = { MODE = 2 }\n[space.dims]");
  tune({"--fresh"}, {{"FAKE_CUDA_NOISE", "0.004"}});
  EXPECT_EQ(verdicts.best, verdicts.start);
}

TEST_F(Ties, FollowTheSpecWhateverOrderThePlanHas) {
  if (on_real_gpu()) GTEST_SKIP() << "only the fake driver's times are equal";
  const auto winner = [&] { return config_text(find_verdict(verdicts, verdicts.best.value())->dims); };
  write_kernel("[3, 5, 4, 2, 1, 0]", "y[i] = x[i];");
  for (const char* seed : {"1", "2", "3"}) {
    tune({"--fresh", "--strategy", "random", "--evals", "6", "--seed", seed});
    EXPECT_EQ(winner(), "MODE=3") << seed;
  }
  replace("[space.dims]\nMODE = [3, 5, 4, 2, 1, 0]", "[space]\nconfigs = [{ MODE = 4 }, { MODE = 1 }, { MODE = 7 }]");
  tune();
  EXPECT_EQ(winner(), "MODE=4");
}

}  // namespace
}  // namespace ptxtune::test
