#include "tuner/replay.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/files.hpp"
#include "formats/serialize.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"
#include "support/schemas.hpp"

namespace ptxtune::tune {
namespace {

using search::StrategyKind;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kCleanTable =
    "mode,tile,time_ms\n"
    "scan,1,2.5\n"
    "scan,2,0.75\n"
    "sort,1,compile\n"
    "sort,2,runtime\n";

Verdicts replay_text(std::string_view text, const search::Options& options = {}) {
  const test::TempDir folder;
  return replay(folder.write("my r\xc3\xa9sultats.csv", text), options);
}

std::vector<std::string> lines_of(const Verdicts& verdicts) {
  std::vector<std::string> lines;
  lines.reserve(verdicts.candidates.size());
  for (const Verdict& verdict : verdicts.candidates)
    lines.push_back(fmt::format(
        "{} {}", config_text(verdict.dims),
        verdict.summary ? fmt::to_string(verdict.summary->median_ms) : std::string(name_of(verdict.status))));
  return lines;
}

std::vector<std::string> configs_of(const Verdicts& verdicts) {
  std::vector<std::string> configs;
  configs.reserve(verdicts.candidates.size());
  for (const Verdict& verdict : verdicts.candidates) configs.push_back(config_text(verdict.dims));
  return configs;
}

TEST(Replay, GivesValidVerdictsWithFailuresAmongTheCandidates) {
  const Verdicts verdicts = replay_text(kCleanTable);
  EXPECT_THAT(lines_of(verdicts), ElementsAre("mode=scan tile=1 2.5", "mode=scan tile=2 0.75",
                                              "mode=sort tile=1 compile_error", "mode=sort tile=2 launch_error"));
  EXPECT_EQ(verdicts.best, verdicts.candidates[1].id);
  EXPECT_TRUE(verdicts.replayed && verdicts.complete);
  EXPECT_EQ(test::verdicts_violations(format_verdicts(verdicts)), "");
}

TEST(Replay, ReadsTablesAsPeopleSaveThem) {
  const Verdicts clean = replay_text(kCleanTable);
  for (const char* text : {
           "\xef\xbb\xbfMy times\r\n\r\nmode;tile;Time (ms)\r\n# "
           "note\r\nscan;1;2,5\r\nscan;2;0,75\r\nsort;1;COMPILE\r\n"
           "sort;2;runtime\r\n",
           "TIME_US\ttile\tmode\nruntime\t2.0\tsort\n750\t2.0\tscan\n2500\t1.0\tscan\ncompile\t1.0\tsort\n",
           ",mode,tile,time_ms,gflops\n0,scan,1,2.5,4\n1,scan,2,0.75,13\n2,sort,1,compile,\n3,sort,2,runtime,\n"
           "4,sort,4,constraints,\n",
           "mode tile status time\nscan 1 ok 2.5\nscan 2 ok 0.75\nsort 1 compile_error 0\nsort 2 launch_error 0\n",
       })
    EXPECT_TRUE(replay_text(text) == clean) << text;
}

TEST(Replay, RepeatedRowsAreSamples) {
  EXPECT_THAT(lines_of(replay_text("a,time_ms\n1,3\n2,1\n1,4\n2,correctness\n1,5\n")),
              ElementsAre("a=1 4", "a=2 wrong_result"));
}

TEST(Replay, RefusesBadTablesNamingThePlace) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a,b\n1,2\n", "no column is called time_ms"},
      {"a,time_ms\n", "the space is empty"},
      {"a,time_ms\n1,2\n2,fast\n", ".csv:3: 'fast' in column 'time_ms' is neither a time nor a failure"},
      {"a,time_ms\n1,2\n2,-1\n", ".csv:3: '-1' in column 'time_ms' is not a time above 0"},
      {"a,b,time_ms\n1,1,2\n2,,1\n", ".csv:3: '' in column 'b' is empty"},
      {"a;time_ms\n512;2,5\n1.024;1,5\n", "'1.024' in column 'a' is ambiguous"},
      {"a,a,time_ms\n1,1,2\n", "two columns are called 'a'"}};
  for (const auto& entry : cases)
    EXPECT_THAT(test::input_error_of([&] { replay_text(entry.first); }), HasSubstr(entry.second));
}

TEST(Replay, WhatAVerdictFileExcludedSpendsEvals) {
  Verdicts recorded = replay_text("a,time_ms\n3,2\n4,1\n5,0.5\n");
  recorded.candidates[2] = {.id = recorded.candidates[2].id, .dims = recorded.candidates[2].dims};
  rank(recorded);
  for (const auto& [value, status] : {std::pair(1, Exclusion::kCompileError), std::pair(2, Exclusion::kRefused)}) {
    const Config dims{{"a", std::int64_t{value}}};
    recorded.excluded.push_back({config_id(recorded.kernel, dims), dims, status, "why"});
  }
  const Verdicts three = replay_text(format_verdicts(recorded), {.evals = 3});
  EXPECT_THAT(lines_of(three), ElementsAre("a=1 compile_error", "a=3 2"));
  EXPECT_THAT(three.excluded, ElementsAre(recorded.excluded[1]));
  EXPECT_EQ(three.best, recorded.candidates[0].id);
  EXPECT_EQ(replay_text(format_verdicts(recorded)).candidates.size(), 3U);
}

TEST(Replay, EveryFormatOfARecordingGivesTheSameProposals) {
  const fs::path folder = test::shared_data_dir() / "recordings";
  if (!fs::exists(folder)) GTEST_SKIP() << "no shared data";
  const search::Options options{StrategyKind::kRandom, 5, 50};
  EXPECT_EQ(configs_of(replay(folder / "pnpoly_rtx3090.cache.json.gz", options)),
            configs_of(replay(folder / "pnpoly_rtx3090.csv.gz", options)));
  EXPECT_EQ(configs_of(replay(folder / "convolution_a100.t4.json.gz", options)),
            configs_of(replay(folder / "convolution_a100.csv.gz", options)));
}

TEST(Replay, TheCommandWritesTheSameBytesForTheSameSeed) {
  std::string table = "a,b,time_ms\n";
  for (int i = 0; i < 200; ++i) table += fmt::format("{},{},{}\n", i / 10, i % 10, 1 + i * 37 % 101);
  const test::TempDir folder;
  const std::string recording = folder.write("times.csv", table);
  for (const char* name : {"one", "two"})
    test::run_ptxtune({"tune", "--replay", recording, "--evals", "50", "--seed", "4", "-o", folder / name});
  EXPECT_EQ(read_file(folder / "one/verdicts.json"), read_file(folder / "two/verdicts.json"));
  const Verdicts verdicts = read_verdicts(folder / "one");
  EXPECT_EQ(verdicts.candidates.size(), 50U);
  EXPECT_TRUE(verdicts.search == (SearchInfo{"model", 50, 4}));
}

TEST(Replay, FromGuidesTheSearchAndIsNeverReported) {
  std::string now = "a,b,time_ms\n";
  std::string before = "B,A,gone,time_ms\n";
  for (int a = 0; a < 30; ++a) {
    for (int b = 0; b < 30; ++b) {
      now += fmt::format("{},{},{}\n", a, b, 100 + (a - 21) * (a - 21) + (b - 8) * (b - 8));
      before += fmt::format("{},{},1,0.{:04}\n", b, a, 100 + (a - 20) * (a - 20) + (b - 8) * (b - 8));
    }
  }
  const test::TempDir folder;
  test::run_ptxtune({"tune", "--replay", folder.write("now.csv", now), "--from", folder.write("before.csv", before),
                     "--from", folder.write("unrelated.csv", kCleanTable), "--evals", "10", "-o", folder / "out"});
  const Verdicts verdicts = read_verdicts(folder / "out");
  ASSERT_EQ(verdicts.candidates.size(), 10U);
  EXPECT_EQ(lines_of(verdicts).front(), "a=20 b=8 101");
  for (const Verdict& verdict : verdicts.candidates) EXPECT_GE(verdict.summary->median_ms, 100);
}

}  // namespace
}  // namespace ptxtune::tune
