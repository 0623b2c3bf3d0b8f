#include <csignal>

#include "failure/trial.hpp"

namespace ptxtune::test {
namespace {

/// Under fixed stopping every measurement has the same number of launches, so the driver's log counts them.
class Resume : public FakeTrial {
 protected:
  static constexpr std::size_t kLaunchesEach = 3;  // A warm-up and two samples.

  Resume() { plan.measure = {.warmup = 1, .repeats = 2, .stopping = Stopping::kFixed, .timeout_s = 25, .batch = 1}; }

  [[nodiscard]] double measured() const {
    return static_cast<double>(timed_launches("good") + timed_launches("also_good")) / kLaunchesEach;
  }

  /// Runs until the first `also_good`, and sends the supervisor a signal there.
  ExitStatus interrupt(int signal) {
    const auto supervisor = start(command({}, {{"FAKE_CUDA_HANG", "also_good"}, {"FAKE_CUDA_NOISE", "0.1"}}));
    EXPECT_TRUE(eventually([&] { return logged("hang") > 0; }));
    supervisor->signal(signal);
    const ExitStatus status = supervisor->wait();
    EXPECT_TRUE(all_processes_end());
    fs::remove(folder / "driver.log");
    return status;
  }

  /// The command with files limited to 512-byte `blocks`, which stands for a full disk.
  Command on_small_disk(int blocks) {
    Command limited = command();
    limited.argv.insert(limited.argv.begin(), {"sh", "-c", fmt::format("ulimit -f {} && exec \"$@\"", blocks), "sh"});
    limited.environment.erase("FAKE_CUDA_LOG");
    return limited;
  }

  std::string journal = output + ".journal";
};

TEST_F(Resume, AKilledRunKeepsWhatItFinished) {
  add_all({"good", "writes_half", "null_store", "good", "also_good", "good"});
  interrupt(SIGKILL);
  EXPECT_FALSE(read_verdicts(output).complete);
  const Outcome outcome = run();
  EXPECT_THAT(outcome.statuses(), ElementsAre("ok", "wrong_result", "fault", "ok", "ok", "ok")) << outcome.err;
  EXPECT_EQ(measured(), 2);
  EXPECT_EQ(logged("launch writes_half") + logged("launch null_store"), 0);
  EXPECT_TRUE(outcome.verdicts.complete);
  EXPECT_FALSE(fs::exists(journal));
}

TEST_F(Resume, AJournalCutAnywhereKeepsItsWholeRecords) {
  add_all({"good", "good", "also_good"});
  interrupt(SIGKILL);
  const std::string whole = read_file(journal);
  const std::string unfinished = read_file(output);
  const std::size_t first = whole.find('\n') + 1;
  const std::size_t second = whole.find('\n', first) + 1;
  const std::map<std::size_t, int> kept_at_cut{{0, 0},      {first / 2, 0},   {first + 9, 0},        {second - 1, 0},
                                               {second, 1}, {second + 40, 1}, {whole.size() - 1, 1}, {whole.size(), 2}};
  for (const auto& [cut, kept] : kept_at_cut) {
    write_file(output, unfinished);
    write_file(journal, whole.substr(0, cut));
    EXPECT_THAT(run().statuses(), ElementsAre("ok", "ok", "ok")) << cut;
    EXPECT_EQ(measured(), 3 - kept) << cut;
  }
}

TEST_F(Resume, InterruptsLeaveAWholeFile) {
  add_all({"good", "also_good", "good"});
  for (const auto& [signal, code] : {std::pair{SIGINT, 130}, std::pair{SIGTERM, 143}}) {
    fs::remove(output);
    EXPECT_EQ(interrupt(signal).code, code);
    const Outcome left{{}, read_verdicts(output)};
    EXPECT_THAT(left.statuses(), ElementsAre("ok", "not_run", "not_run"));
    EXPECT_FALSE(left.verdicts.complete);
    const Outcome outcome = run();
    EXPECT_EQ(measured(), 2);
    EXPECT_EQ(outcome[0].times_ms, left[0].times_ms);
    EXPECT_TRUE(outcome.verdicts.complete);
  }
}

TEST_F(Resume, AnExhaustedBudgetLeavesAWholeFile) {
  add_all({"good", "also_good", "good"});
  const Outcome cut = run({"--budget", "5"}, {{"FAKE_CUDA_HANG", "also_good"}});
  EXPECT_THAT(cut.statuses(), ElementsAre("ok", "not_run", "not_run")) << cut.err;
  EXPECT_FALSE(cut.verdicts.complete);
  EXPECT_TRUE(cut.verdicts.budget_exhausted);
  EXPECT_EQ(cut.status.code, 0);
  const Outcome rest = run();
  EXPECT_EQ(measured(), 2);
  EXPECT_TRUE(rest.verdicts.complete);
  EXPECT_FALSE(rest.verdicts.budget_exhausted);
}

TEST_F(Resume, AFullDiskGivesExit3AndLosesNothingThatWasWritten) {
  for (int i = 0; i < 40; ++i) add("good");
  const Outcome full = run_command(on_small_disk(16));
  EXPECT_EQ(full.status.code, 3) << full.err;
  EXPECT_THAT(full.err, HasSubstr("verdicts.json"));
  EXPECT_FALSE(full.verdicts.complete);
  const std::string records = read_file(journal);
  const auto written = std::count(records.begin(), records.end(), '\n') - 1;
  EXPECT_GT(written, 0);
  EXPECT_THAT(run().statuses(), AllOf(Each("ok"), testing::SizeIs(40)));
  EXPECT_EQ(measured(), 40 - written);
}

TEST_F(Resume, OnlyWhatChangedIsMeasuredAgain) {
  folder.write("second.ptx", mischief_ptx());
  buffer("in").init = FileInit{"in.bin"};
  std::vector<float> values(kElements);
  folder.write("in.bin", bytes_of(values));
  expect_values(values);
  add("good");
  add("good").launches[0].ptx = "second.ptx";
  Environment machine;
  const auto measured_after = [&](const std::function<void()>& change) {
    change();
    EXPECT_THAT(run({}, machine).statuses(), Each("ok"));
    return measured();
  };
  EXPECT_EQ(measured_after([] {}), 2);
  EXPECT_EQ(measured_after([] {}), 0);
  EXPECT_EQ(measured_after([&] { folder.write("second.ptx", std::string(mischief_ptx()) + " "); }), 1);
  EXPECT_EQ(measured_after([&] { plan.candidates[0].launches[0].grid[0] += 1; }), 1);
  EXPECT_EQ(measured_after([&] { add("good"); }), 1);
  values[5] = -0.0F;
  EXPECT_EQ(measured_after([&] { folder.write("in.bin", bytes_of(values)); }), 3);
  EXPECT_EQ(measured_after([&] { expect_values(values); }), 3);
  EXPECT_EQ(measured_after([&] { check().tolerance.atol = 1e-9; }), 3);
  EXPECT_EQ(measured_after([&] { machine["FAKE_CUDA_SERIAL"] = "7"; }), 0);
  EXPECT_EQ(measured_after([&] { machine["FAKE_CUDA_DEVICES"] = "h200"; }), 3);
  EXPECT_EQ(measured_after([&] { machine["FAKE_CUDA_VERSION"] = "13010"; }), 3);
  EXPECT_EQ(measured_after([&] { plan.measure.cache = CacheMode::kCold; }), 3);
}

TEST_F(Resume, ReformattingThePlanChangesNothingAndFreshStartsOver) {
  add_all({"good", "good"});
  const Outcome first = run({}, {{"FAKE_CUDA_NOISE", "0.1"}});
  // This type sorts the keys.
  folder.write("plan.json", nlohmann::json::parse(format_plan(plan)).dump(7));
  const Outcome again = run_as_written();
  EXPECT_EQ(measured(), 0);
  EXPECT_TRUE(again.verdicts == first.verdicts);
  run({"--fresh"});
  EXPECT_EQ(measured(), 2);
}

TEST_F(Resume, AFinishedRaceIsNotRunAgain) {
  plan.measure = {};
  add_all({"good", "good"});
  const Outcome first = run({}, {{"FAKE_CUDA_NOISE", "0.02"}});
  EXPECT_TRUE(run().verdicts == first.verdicts);
  EXPECT_EQ(measured(), 0);
}

TEST_F(Resume, AnOutputThatIsSomethingElseIsLeftAlone) {
  add("good");
  run();
  const std::string another_kernels = read_file(output);
  plan.kernel = "another";
  plan.candidates[0].id = config_id(plan.kernel, plan.candidates[0].dims);
  for (const std::string& contents :
       {std::string("my notes\n"), std::string("{}"), format_plan(plan), another_kernels}) {
    for (const Flags& flags : {Flags{}, Flags{"--fresh"}}) {
      write_file(output, contents);
      const Outcome outcome = run(flags);
      EXPECT_EQ(outcome.status.code, 2) << contents;
      EXPECT_THAT(outcome.err, HasSubstr("verdicts.json"));
      EXPECT_EQ(read_file(output), contents);
      EXPECT_FALSE(fs::exists(journal));
    }
  }
}

TEST_F(Resume, AnOutputThatAnotherRunIsWritingIsLeftAlone) {
  add_all({"good", "also_good"});
  const auto first = start(command({}, {{"FAKE_CUDA_HANG", "also_good"}}));
  ASSERT_TRUE(eventually([&] { return logged("hang") > 0; }));
  const std::string before = read_file(output) + read_file(journal);
  const Outcome second = run({"--fresh"});
  EXPECT_EQ(second.status.code, 2);
  EXPECT_THAT(second.err, HasSubstr("another run"));
  EXPECT_EQ(read_file(output) + read_file(journal), before);
}

TEST_F(Resume, AHangThatOutlastsTheBudgetGoesLastTheNextTime) {
  add_all({"also_good", "good", "good"});
  const Environment hangs{{"FAKE_CUDA_HANG", "also_good"}};
  EXPECT_THAT(run({"--budget", "3"}, hangs)[0].detail, HasSubstr("when the budget ended"));
  EXPECT_THAT(run({"--budget", "3"}, hangs).statuses(), ElementsAre("not_run", "ok", "ok"));
}

}  // namespace
}  // namespace ptxtune::test
