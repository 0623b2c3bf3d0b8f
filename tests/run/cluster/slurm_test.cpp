#include <chrono>
#include <memory>
#include <thread>

#include "base/files.hpp"
#include "formats/serialize.hpp"
#include "private_slurm.hpp"
#include "small_plan.hpp"

namespace ptxtune::cluster {
namespace {

using testing::HasSubstr;

class RealSlurm : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    slurm = std::make_unique<PrivateSlurm>();
    obstacle = slurm->start();
  }
  static void TearDownTestSuite() { slurm.reset(); }
  void SetUp() override {
    if (!obstacle.empty()) GTEST_SKIP() << obstacle;
  }

  Captured submit(std::vector<std::string> flags, test::Environment fake = {}) {
    flags.insert(flags.begin(), {"submit", plan_});
    fake.merge(slurm->environment());
    fake.emplace("FAKE_CUDA_DEVICES", "h100,h100");
    return test::run_ptxtune(flags, fake);
  }

  [[nodiscard]] std::string log(const char* name) const {
    const fs::path file = output_.string() + ".shards/" + name + ".log";
    return fs::exists(file) ? read_file(file) : "";
  }

  static bool queue_drains() {
    return eventually([] { return slurm->run({"squeue", "--noheader"}).out.empty(); });
  }

  void expect_the_right_winner() const {
    const Verdicts verdicts = read_verdicts(output_);
    EXPECT_TRUE(verdicts.complete);
    EXPECT_EQ(verdicts.merged_shards, 0U);
    EXPECT_EQ(verdicts.candidates.size(), 7U);
    EXPECT_EQ(verdicts.best, read_plan(plan_).candidates[4].id);
  }

  static inline std::unique_ptr<PrivateSlurm> slurm;
  static inline std::string obstacle;
  test::TempDir folder_;
  std::string plan_ = write_small_plan(folder_, "it's 100%a $plan");
  fs::path output_ = fs::path(plan_).parent_path() / "verdicts.json";
};

TEST_F(RealSlurm, RunsTheShardsThenMergesAndRaces) {
  const Captured run = submit({"--shards", "3", "--wait", "--partition", "gpus", "--account", "lab", "--gpus", "1"});
  ASSERT_EQ(run.status.code, 0) << run.err;
  EXPECT_THAT(run.out, HasSubstr("measures 3 shards"));
  EXPECT_THAT(run.err, HasSubstr("Slurm refused --cpus-per-task=4")) << "the node has two cores";
  EXPECT_THAT(run.err, HasSubstr("7 of 7 candidates are finished"));
  EXPECT_THAT(slurm->run({"squeue", "--states=all", "--format=%j %a %P"}).out,
              HasSubstr("ptxtune-count_down lab gpus"));
  expect_the_right_winner();
}

TEST_F(RealSlurm, TheDryRunIsAScriptThatDoesTheSame) {
  const std::string script = submit({"--shards", "2", "--dry-run", "--fresh"}).out;
  const std::string driver = "LD_LIBRARY_PATH=" + (test::build_dir() / "tests/fake").string();
  const Captured run = slurm->run({"env", driver, "FAKE_CUDA_DEVICES=h100,h100", "XDG_CACHE_HOME=" + folder_ / "cache",
                                   "sh", folder_.write("submit.sh", script)});
  ASSERT_EQ(run.status.code, 0) << run.err;
  ASSERT_TRUE(queue_drains());
  expect_the_right_winner();
}

TEST_F(RealSlurm, ARequeuedTaskResumes) {
  // This hangs the task once, after its first verdict and before its last.
  const Captured run = submit({"--shards", "1", "--fresh", "--timeout", "600"},
                              {{"FAKE_CUDA_HANG", "cuGraphLaunch@12"}, {"FAKE_CUDA_ONCE", folder_ / "hung"}});
  ASSERT_EQ(run.status.code, 0) << run.err;
  ASSERT_TRUE(eventually([&] { return fs::exists(folder_ / "hung"); }));
  const std::string task = std::to_string(std::stoi(run.out.substr(run.out.find_first_of("123456789")))) + "_0";
  ASSERT_EQ(slurm->run({"scontrol", "requeue", task}).status.code, 0);
  // Slurm holds a requeued job back for two minutes.
  ASSERT_TRUE(eventually([&] { return slurm->run({"squeue", "-h", "-j", task, "-o", "%T"}).out == "PENDING\n"; }));
  // The node takes a start within the second in which it revoked the job's credential for the old one, and refuses it.
  std::this_thread::sleep_for(std::chrono::seconds(3));
  slurm->run({"scontrol", "update", "JobId=" + task, "StartTime=now"});
  ASSERT_TRUE(queue_drains());
  EXPECT_THAT(log("0"), testing::ContainsRegex("resuming: [1-6] of 7"));
  expect_the_right_winner();
}

TEST_F(RealSlurm, NamesAShardThatFailedAndSubmittingAgainFinishes) {
  const test::Environment one_fails{{"FAKE_CUDA_FAIL", "cuInit=100"}, {"FAKE_CUDA_ONCE", folder_ / "failed"}};
  const Captured first = submit({"--shards", "2", "--wait", "--max-parallel", "1"}, one_fails);
  EXPECT_EQ(first.status.code, 2);
  EXPECT_THAT(first.err, HasSubstr("missing shards: 0/2;"));
  EXPECT_EQ(submit({"--shards", "2", "--wait"}).status.code, 0);
  EXPECT_THAT(log("1"), HasSubstr("resuming: 3 of 3"));
  expect_the_right_winner();
}

TEST_F(RealSlurm, PassesOnARefusal) {
  const Captured run = submit({"--shards", "2", "--partition", "nowhere"});
  EXPECT_EQ(run.status.code, 2);
  EXPECT_THAT(run.err, HasSubstr("nowhere"));
}

TEST_F(RealSlurm, AJobThatCannotOpenItsLogIsTheMachinesFailure) {
  const Captured run = submit({"--shards", "1", "--wait", "--sbatch-arg=--output=" + plan_ + "/not-a-folder/log"});
  EXPECT_EQ(run.status.code, 3);
  EXPECT_THAT(run.err, testing::AllOf(HasSubstr("NodeList=testnode"), HasSubstr("before its script began")));
}

}  // namespace
}  // namespace ptxtune::cluster
