#include <atomic>
#include <csignal>
#include <future>
#include <optional>
#include <thread>

#include "base/gpu_turns.hpp"
#include "failure/trial.hpp"

namespace ptxtune::test {
namespace {

using namespace std::chrono_literals;

/// The test stands for a tuner, and its turns for the user's programs.
class Turns : public FakeTrial {
 protected:
  Command runner(Environment environment = {}) {
    Command made = command({}, std::move(environment));
    share_gpu_turns(made);
    return made;
  }

  std::future<Outcome> run_meanwhile(Environment environment = {}) {
    return std::async(std::launch::async, [this, made = runner(std::move(environment))] { return run_command(made); });
  }
};

TEST_F(Turns, TheRunnerWaitsForAProgramAndBlamesNobody) {
  plan.measure.timeout_s = 0.2;
  add("good");
  std::future<Outcome> running;
  {
    const ProgramTurn turn;
    running = run_meanwhile();
    ASSERT_TRUE(eventually([&] { return logged("context") > 0; }));
    std::this_thread::sleep_for(2s);
    EXPECT_EQ(logged("launch good"), 0);
  }
  const Outcome outcome = running.get();
  ASSERT_THAT(outcome.statuses(), ElementsAre("ok")) << outcome.err;
  EXPECT_LT(outcome[0].gpu_seconds, 2);
}

TEST_F(Turns, AProgramWaitsForTheRunnerUntilThatDies) {
  add("good");
  const auto hung = start(runner({{"FAKE_CUDA_HANG", "good"}}));
  ASSERT_TRUE(eventually([&] { return logged("hang") > 0; }));
  std::future<void> program = std::async(std::launch::async, [] { const ProgramTurn turn; });
  EXPECT_EQ(program.wait_for(300ms), std::future_status::timeout);
  hung->signal(SIGKILL);
  EXPECT_EQ(program.wait_for(20s), std::future_status::ready);
}

TEST_F(Turns, NeitherSideStarvesAndProgramsGoTogether) {
  for (int i = 0; i < 12; ++i) add("good");
  std::atomic<int> inside = 0;
  std::atomic<int> overlaps = 0;
  std::atomic<int> intrusions = 0;
  std::atomic<int> amid_measuring = 0;
  const auto run_programs = [&](const std::stop_token& stop, std::chrono::milliseconds each) {
    for (std::size_t earlier = 0; !stop.stop_requested();) {
      const ProgramTurn turn;
      const std::size_t before = logged("launch good");
      overlaps += ++inside > 1 && before > 0 ? 1 : 0;
      std::this_thread::sleep_for(each);
      --inside;
      intrusions += logged("launch good") != before ? 1 : 0;
      amid_measuring += std::exchange(earlier, before) != before ? 1 : 0;
    }
  };
  const std::jthread one(run_programs, 7ms);
  const std::jthread other(run_programs, 11ms);
  const Outcome outcome = run_meanwhile().get();
  EXPECT_THAT(outcome.statuses(), Each("ok")) << outcome.err;
  EXPECT_EQ(intrusions, 0);
  EXPECT_GT(overlaps, 0);
  EXPECT_GT(amid_measuring, 4);
}

TEST_F(Turns, AProgramThatIsSlowToLeaveTheGpuIsNoStranger) {
  add("good");
  const Environment machine{{"FAKE_CUDA_MACHINE", folder.path()}};
  Environment hanging = machine;
  hanging.insert({{"FAKE_CUDA_HANG", "good"}, {"FAKE_CUDA_LOG", folder / "program.log"}});
  std::optional<ProgramTurn> turn(std::in_place);
  std::future<Outcome> running = run_meanwhile(machine);
  const auto program =
      start(program_command("ptxtune-runner", {folder / "plan.json", "-o", folder / "other.json"}, hanging));
  EXPECT_TRUE(eventually([&] {
    return fs::exists(folder / "program.log") && read_file(folder / "program.log").find("hang") != std::string::npos;
  }));
  turn.reset();
  EXPECT_TRUE(eventually([&] { return logged("launch good") > 0; }));
  std::this_thread::sleep_for(700ms);
  program->signal(SIGKILL);
  const Outcome outcome = running.get();
  ASSERT_THAT(outcome.statuses(), ElementsAre("ok")) << outcome.err;
  EXPECT_THAT(outcome[0].flags, IsEmpty());
}

}  // namespace
}  // namespace ptxtune::test
