// A run sees one version of its files, and loses none.
#include <csignal>

#include "failure/trial.hpp"

namespace ptxtune::test {
namespace {

class Files : public FakeTrial {
 protected:
  Files() {
    folder.write("second.ptx", std::string(mischief_ptx()) + "\n");
    add("good");
    add("also_good");
    add("good").launches[0].ptx = "second.ptx";
  }

  [[nodiscard]] Verdicts kept(int number) const {
    return read_verdicts(fmt::format("{}.earlier/{}.json", output, number));
  }
};

TEST_F(Files, APlannerIsKeptOutOfAFolderThatARunnerUses) {
  Captured planning;
  const auto replan = [&] {
    planning = run_ptxtune({"plan", source_dir() / "examples/foreign_ptx/row_sums.toml", "-o", folder.path()});
  };
  EXPECT_THAT(run_with_pause("also_good", replan).statuses(), Each("ok"));
  EXPECT_EQ(planning.status.code, 2);
  EXPECT_THAT(planning.err, HasSubstr("another run"));
}

TEST_F(Files, OneThatGoesMissingOrChangesEndsTheRunAndGivesNoVerdict) {
  for (const std::string name : {"second.ptx", "expected.bin"}) {
    for (const bool is_removed : {true, false}) {
      const std::string bytes = read_file(folder / name);
      const auto spoil = [&] {
        fs::remove(folder / name);
        if (!is_removed) folder.write(name, std::string(bytes.size(), 'A'));
      };
      const Outcome outcome = run_with_pause("load:good", spoil, {"--fresh"});
      EXPECT_EQ(outcome.status.code, 2);
      EXPECT_THAT(outcome.err, HasSubstr(name + (is_removed ? ": the file went missing" : ": the file changed")));
      folder.write(name, bytes);
      EXPECT_THAT(run().statuses(), ElementsAre("ok", "ok", "ok"));
    }
  }
}

TEST_F(Files, DataThatIsEditedAndPutBackWithinAJobSpoilsNothing) {
  const std::string bytes = read_file(folder / "expected.bin");
  const std::string marker = folder.write("paused", "");
  const auto runner = start(command({}, {{"FAKE_CUDA_PAUSE", "load:good"}, {"FAKE_CUDA_WHEN", marker}}));
  ASSERT_TRUE(eventually([&] { return logged("pause") == 1; }));
  // The supervisor is held, so that the worker reads the other version and answers before anyone looks.
  ::kill(runner->pid(), SIGSTOP);
  folder.write("expected.bin", std::string(bytes.size(), 'A'));
  fs::remove(marker);
  ASSERT_TRUE(eventually([&] { return logged("launch compare") > 0; }));
  folder.write("expected.bin", bytes);
  ::kill(runner->pid(), SIGCONT);
  EXPECT_EQ(runner->wait().code, 0);
  EXPECT_THAT((Outcome{{}, read_verdicts(output)}.statuses()), ElementsAre("ok", "ok", "ok"));
}

TEST_F(Files, ResultsThatARunReplacesAreKeptAndNamed) {
  const Verdicts first = run().verdicts;
  EXPECT_THAT(run().err, Not(HasSubstr("kept")));
  plan.candidates.pop_back();
  const Outcome fewer = run();
  EXPECT_THAT(fewer.err, HasSubstr("kept in " + output + ".earlier/1.json"));
  EXPECT_TRUE(kept(1) == first);
  run({"--fresh"});
  EXPECT_TRUE(kept(2) == fewer.verdicts);
  const Captured diff = run_ptxtune({"diff", folder.path(), folder.path()});
  EXPECT_THAT(diff.out, testing::StartsWith("1 pair")) << "kept results are not compared";
}

TEST_F(Files, WhatAKilledRunLeftInItsJournalIsKeptToo) {
  const auto killed = start(command({}, {{"FAKE_CUDA_HANG", "also_good"}}));
  ASSERT_TRUE(eventually([&] { return logged("hang") > 0; }));
  killed->signal(SIGKILL);
  ASSERT_TRUE(all_processes_end());
  run({"--stopping", "fixed"});
  EXPECT_THAT((Outcome{{}, kept(1)}.statuses()), ElementsAre("ok"));
}

TEST_F(Files, AFailedCloseGivesExit3AndTheOldFileStays) {
  run();
  const std::string before = read_file(output);
  add("good");
  const Outcome outcome =
      run({}, {{"LD_PRELOAD", build_dir() / "tests/failure/libfailing_close.so"}, {"FAILING_CLOSE", "verdicts.json"}});
  EXPECT_EQ(outcome.status.code, 3);
  EXPECT_THAT(outcome.err, HasSubstr("quota"));
  EXPECT_EQ(read_file(output), before);
}

TEST_F(Files, TheCubinCacheIsTrimmedAndAnEntryIsFoundOnlyUnderItsOwnName) {
  const Environment cache{{"XDG_CACHE_HOME", folder / "cache"}};
  run({}, cache);
  std::vector<fs::path> entries;
  for (const auto& entry : fs::directory_iterator(folder / "cache/ptxtune/cubin")) {
    if (entry.path().extension() == ".cubin") entries.push_back(entry.path());
  }
  ASSERT_GE(entries.size(), 2);
  const std::string first = read_file(entries[0]);
  write_file(entries[0], read_file(entries[1]));
  write_file(entries[1], first);
  const std::string stale = folder.write("cache/ptxtune/cubin/" + std::string(32, '0') + ".cubin", "");
  for (const std::string& old : {stale, folder / "cache/ptxtune/cubin/trimmed"})
    fs::last_write_time(old, fs::file_time_type::clock::now() - std::chrono::days(31));
  EXPECT_THAT(run({"--fresh"}, cache).statuses(), ElementsAre("ok", "ok", "ok"));
  EXPECT_GT(logged("compile good"), 0);
  EXPECT_FALSE(fs::exists(stale));
}

}  // namespace
}  // namespace ptxtune::test
