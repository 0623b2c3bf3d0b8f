#include "base/files.hpp"
#include "small_plan.hpp"
#include "support/programs.hpp"

namespace ptxtune::cluster {
namespace {

using testing::HasSubstr;
using testing::Not;

class Submit : public testing::Test {
 protected:
  /// No Slurm is on this PATH.
  Captured submit(std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"submit", plan_});
    return test::run_ptxtune(flags, {{"PATH", folder_ / "bin"}});
  }

  void add_program(const std::string& name, const std::string& script) {
    fs::permissions(folder_.write("bin/" + name, "#!/bin/sh\n" + script), fs::perms::owner_all);
  }

  /// Queues every job as number 41, and pretends that the final one's script began.
  void add_sbatch_that_starts_jobs() {
    add_program("sbatch", fmt::format("cd '{}' && true >final.started && echo 'the last words' >final.log\necho 41\n",
                                      folder_ / "plan/verdicts.json.shards"));
  }

  test::TempDir folder_;
  std::string plan_ = write_small_plan(folder_);
};

TEST_F(Submit, ADryRunShowsBothJobsAndWritesNothing) {
  const Captured run = submit({"--shards", "3", "--dry-run", "--partition", "big", "--account", "lab 7",
                               "--max-parallel", "2", "--cache", "cold", "--sbatch-arg=--mem=16G", "--fresh"});
  ASSERT_EQ(run.status.code, 0) << run.err;
  for (const char* part : {"--array=0-2%2", "--gres=gpu:1", "--partition=big", "'--account=lab 7'", "--mem=16G",
                           "--cache cold --shard", "afterany", " merge "}) {
    EXPECT_THAT(run.out, HasSubstr(part));
  }
  EXPECT_THAT(run.out, Not(HasSubstr("--fresh")));
  EXPECT_FALSE(fs::exists(folder_ / "plan/verdicts.json.shards"));
}

TEST_F(Submit, AGpuRequestReplacesTheDefaultAndShardsNeverOutnumberCandidates) {
  const Captured run = submit({"--shards", "50", "--dry-run", "--gpus", "h100:2"});
  EXPECT_THAT(run.out, testing::AllOf(HasSubstr("--gpus=h100:2"), HasSubstr("--array=0-6"), Not(HasSubstr("--gres"))));
}

TEST_F(Submit, RefusesBadUsageBeforeQueueing) {
  EXPECT_EQ(submit({"--shards", "0"}).status.code, 2);
  EXPECT_EQ(submit({"--shards", "2", "--shard", "0/2"}).status.code, 2);
  EXPECT_THAT(submit({"--shards", "2", "-o", plan_}).err, HasSubstr("not verdicts"));
}

TEST_F(Submit, WithoutSlurmTheMachineCannotDoIt) {
  const Captured run = submit({"--shards", "2"});
  EXPECT_EQ(run.status.code, 3);
  EXPECT_THAT(run.err, HasSubstr("login node"));
}

TEST_F(Submit, CancelsTheArrayWhenTheFinalJobIsRefused) {
  add_program("sbatch",
              "case \"$*\" in *--array*) echo 'Welcome'; echo '41;west';; *) echo 'over quota' >&2; exit 1;; esac\n");
  add_program("scancel", "echo \"$*\" >\"$0.asked\"\n");
  const Captured run = submit({"--shards", "2"});
  EXPECT_EQ(run.status.code, 2);
  EXPECT_THAT(run.err, HasSubstr("over quota"));
  EXPECT_EQ(read_file(folder_ / "bin/scancel.asked"), "--clusters=west 41\n");
}

TEST_F(Submit, WaitingReportsAJobThatSlurmStopped) {
  add_program("sbatch", "echo 41\n");
  add_program("scontrol", "echo 'JobId=41 JobState=TIMEOUT ExitCode=0:0'\n");
  const Captured run = submit({"--shards", "2", "--wait"});
  EXPECT_EQ(run.status.code, 3);
  EXPECT_THAT(run.err, HasSubstr("job 41 ended as TIMEOUT"));
}

TEST_F(Submit, AsksForSeveralCoresUnlessTheUserChose) {
  EXPECT_THAT(submit({"--shards", "2", "--dry-run"}).out, HasSubstr("--cpus-per-task=4"));
  for (const char* flag : {"--cpus-per-task=9", "--sbatch-arg=--cpus-per-gpu=9", "--sbatch-arg=-c9"}) {
    EXPECT_THAT(submit({"--shards", "2", "--dry-run", flag}).out,
                testing::AllOf(HasSubstr("9 <<"), Not(HasSubstr("--cpus-per-task=4"))));
  }
}

TEST_F(Submit, BothJobsGoToOneOfSeveralClusters) {
  add_program("sbatch",
              "case \"$*\" in *--array*) echo '41;west';; *) echo \"$*\" >\"$0.final\"; echo '42;west';; esac\n");
  const auto expect_west = [&] {
    EXPECT_THAT(read_file(folder_ / "bin/sbatch.final"),
                testing::AllOf(HasSubstr("--cpus-per-task=4"),
                               testing::EndsWith("--dependency=afterany:41 --clusters=west\n")));
    fs::remove(folder_ / "bin/sbatch.final");
  };
  ASSERT_EQ(submit({"--shards", "2", "--sbatch-arg=--clusters=east,west"}).status.code, 0);
  expect_west();
  const std::string script = submit({"--shards", "2", "--sbatch-arg=--clusters=east,west", "--dry-run"}).out;
  add_program("mkdir", "");
  run_captured({.argv = {"/bin/sh", folder_.write("submit.sh", script)}, .environment = {{"PATH", folder_ / "bin"}}});
  expect_west();
}

TEST_F(Submit, AnExitCodeCountsOnlyIfTheScriptBegan) {
  for (const int code : {1, 2}) {
    add_program(
        "scontrol",
        fmt::format("echo 'JobId=41 JobState=FAILED Reason=JobLaunchFailure ExitCode={}:0 NodeList=n7'\n", code));
    add_sbatch_that_starts_jobs();
    EXPECT_EQ(submit({"--shards", "2", "--wait"}).status.code, code);
    add_program("sbatch", "echo 41\n");
    const Captured run = submit({"--shards", "2", "--wait"});
    EXPECT_EQ(run.status.code, 3);
    EXPECT_THAT(run.err, HasSubstr("Reason=JobLaunchFailure, NodeList=n7) before its script began"));
  }
}

TEST_F(Submit, AJobThatTheControllerForgotIsLookedUpInTheAccounts) {
  add_sbatch_that_starts_jobs();
  add_program("scontrol", "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1\n");
  const auto waited = [&] { return submit({"--shards", "2", "--wait"}); };
  const auto expect_no_guess = [&](const char* cause) {
    const Captured run = waited();
    EXPECT_EQ(run.status.code, 3);
    EXPECT_THAT(run.err, testing::AllOf(HasSubstr("the last words"), HasSubstr("MinJobAge"), HasSubstr(cause)));
  };
  expect_no_guess("sacct");
  add_program("sacct", "echo 'Slurm accounting storage is disabled' >&2; exit 1\n");
  expect_no_guess("storage is disabled");
  for (const auto& [record, code] :
       {std::pair{"COMPLETED|0:0", 0}, {"FAILED|1:0", 1}, {"FAILED|1:9", 3}, {"CANCELLED by 1000|0:0", 3}}) {
    add_program("sacct", fmt::format("echo '{}'\n", record));
    EXPECT_EQ(waited().status.code, code) << record;
  }
  add_program("sacct", "[ -e \"$0.asked\" ] && echo 'COMPLETED|0:0' || echo 'RUNNING|0:0'; true >\"$0.asked\"\n");
  EXPECT_EQ(waited().status.code, 0);
}

}  // namespace
}  // namespace ptxtune::cluster
