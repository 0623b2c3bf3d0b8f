#include "report/text_report.hpp"

#include <cmath>

#include "report/effects.hpp"
#include "report/escape.hpp"
#include "report/figures.hpp"
#include "report/words.hpp"
#include "runs.hpp"
#include "support/programs.hpp"

namespace ptxtune::test {
namespace {

using report::text_report;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

TEST(TextReport, ShowsTheWholeAnswer) {
  Verdicts run =
      run_of({timed(tile(1), 2), timed(tile(2), 0.5), timed(tile(4), 0.502), timed(tile(8), 1),
              failed(tile(16), Status::kTimeout, "no end after 10 s"), failed(tile(32), Status::kNotRun, "")});
  run.reference = run.candidates[0].id;
  run.work = {.bytes = 600'000'000, .flops = 2'000'000'000};
  run.candidates[1].resources = Resources{32, 4096, 0, 0.5};
  EXPECT_EQ(text_report(results_of(run), {.top = 3}), R"(scale on H100, n=1024

Winner    TILE=2
Time      500.0 µs (95% interval 499.6 to 500.5 µs; 21 samples)
Rate      4.00 TFLOP/s, 1200 GB/s (40.0% of peak memory bandwidth)
Speed-up  4.00× over the reference, 1.50× over the median candidate
Ties      1 other candidate cannot be told from the winner
Uses      32 registers, 4096 B shared, 50% occupancy
ID        )" + *run.best + R"(
Check     against the reference
Tried     6 configurations: 4 ok, 1 failed, 1 not run

Ranking
  #  TILE    median       95% interval  vs first
  1     2  500.0 µs  499.6 to 500.5 µs            winner
  2     4  502.0 µs  501.6 to 502.5 µs     +0.4%  tie
  3     8  1.000 ms   999.2 to 1001 µs     +100%
  and 1 more

Which dimensions matter
  dimension  cost of a bad value  best  second best  worst
  TILE       ████████████ +300%   2     4 (+0.4%)    1 (+300%)

Failures
  count  status   first    cause
      1  timeout  TILE=16  no end after 10 s
)");
}

TEST(TextReport, KeepsTheWinnerFirstWhenATieHasALowerMedian) {
  Verdicts run = run_of_times({1, 1.005});
  rank(run, run.candidates[1].id);
  EXPECT_THAT(text_report(results_of(run)), ContainsRegex("1 +2 +1.005 ms.*winner\n +2 +1 +1.000 ms.*-0.5% +tie"));
}

TEST(TextReport, ACandidatesOwnWorkReplacesTheFiles) {
  Verdicts run = run_of_times({1});
  run.work.bytes = 1'000'000;
  run.candidates[0].work.bytes = 30'000'000;
  EXPECT_THAT(text_report(results_of(run)), HasSubstr("30.0 GB/s (1.0% of"));
}

TEST(TextReport, GroupsFailuresThatDifferOnlyInNumbers) {
  Verdicts run = run_of({failed(tile(1), Status::kWrongResult, "c: 512 mismatches; at 512 got nan0, expected 1.5"),
                         failed(tile(2), Status::kWrongResult, "c: 7 mismatches; at 0 got nan0, expected -2e-05"),
                         failed(tile(3), Status::kWrongResult, "out2: 7 mismatches"),
                         failed(tile(4), Status::kWrongResult, "out3: 7 mismatches")});
  run.excluded = {{"x", tile(5), Exclusion::kCompileError, "k.cu(1): warning: unused\nk.cu(9): error: too big\n  ^"}};
  const std::string text = text_report(results_of(run));
  EXPECT_THAT(text, HasSubstr("No winner"));
  EXPECT_THAT(text, ContainsRegex("2  wrong_result +TILE=1 +c: 512"));
  EXPECT_THAT(text, ContainsRegex("1  wrong_result +TILE=4 +out3"));
  EXPECT_THAT(text, HasSubstr("compile_error  TILE=5  k.cu(9): error: too big\n"));
}

TEST(TextReport, ShowsAnUnsafeCandidateOnlyWhenItBeatTheWinner) {
  Verdicts run = run_of_times({1, 0.8, 2});
  run.candidates[2].unsafe_candidate = true;
  run.allow_unsafe_reason = "curious";
  rank(run);
  EXPECT_THAT(text_report(results_of(run)), Not(HasSubstr("faster than the winner")));
  run.candidates[1].unsafe_candidate = true;
  rank(run);
  for (const std::string& text : {text_report(results_of(run)), report::markdown_report(results_of(run), 5)}) {
    EXPECT_THAT(text, HasSubstr("An unsafe candidate was faster than the winner: TILE=2 took 800.0 µs (-20.0%)"));
    EXPECT_THAT(text, HasSubstr("curious"));
    EXPECT_THAT(text, ContainsRegex("Winner[:* ]+TILE=1"));
  }
}

TEST(TextReport, WarnsOfWhatLimitsTrust) {
  Verdicts run = run_of_times({1, 2});
  EXPECT_THAT(text_report(results_of(run)), Not(HasSubstr("! ")));
  run.replayed = true;
  run.complete = run.candidates[0].checked = false;
  run.candidates[0].flags = {"throttled"};
  run.shard = Shard{1, 4};
  run.merged_shards = 4;
  for (const char* warning : {"(replayed, unchecked)", "! Replayed", "! Unchecked", "! Incomplete", "shard 1/4",
                              "! Merged", "the winner included", "winner, throttled"}) {
    EXPECT_THAT(text_report(results_of(run)), HasSubstr(warning));
  }
}

TEST(TextReport, SaysWhenFailuresLineUpWithADimension) {
  const auto report_where = [](const auto& fails) {
    std::vector<Verdict> candidates;
    for (std::int64_t i = 0; i < 64; ++i) {
      const Config dims{{"A", i % 4}, {"B", i / 4 % 4}, {"C", i / 16}};
      candidates.push_back(fails(i % 4, i / 4 % 4, i / 16) ? failed(dims, Status::kWrongResult, "off")
                                                           : timed(dims, 1));
    }
    return text_report(results_of(run_of(candidates)));
  };
  EXPECT_THAT(report_where([](auto a, auto, auto) { return a > 1; }),
              HasSubstr("32 of 32 configurations with A=2 or 3 are wrong_result, and no other is."));
  EXPECT_THAT(report_where([](auto a, auto b, auto) { return a == 1 || b == 2; }),
              testing::AllOf(HasSubstr("16 of 16 configurations with A=1"),
                             HasSubstr("12 of 12 further configurations with B=2")));
  EXPECT_THAT(
      report_where([](auto a, auto b, auto) { return a == 1 && b == 2; }),
      testing::AllOf(HasSubstr("4 of 16 configurations with A=1"), HasSubstr("with B=2"), Not(HasSubstr("with C"))));
  EXPECT_THAT(report_where([](auto a, auto b, auto c) { return a == b && b == c; }), Not(HasSubstr("line up")));
}

TEST(TextReport, SendsATerminalOnlyItsOwnEscapeCodes) {
  EXPECT_THAT(text_report(results_of(hostile_run())), Not(HasSubstr("\x1b")));
  EXPECT_THAT(text_report(results_of(hostile_run()), {.color = true}), HasSubstr("\x1b[1;32m"));
  EXPECT_THAT(text_report(results_of(hostile_run()), {.color = true}), Not(HasSubstr("\x1b[31m")));
  EXPECT_EQ(report::printable("é\xff\xc2\x9b\xe2\x80\xae\xe2"), "é\\xff\\xc2\\x9b\\xe2\\x80\\xae\\xe2");
}

TEST(MarkdownReport, KeepsTextAsText) {
  EXPECT_EQ(
      report::markdown_text("BLOCK_X=1 _a_ a|b <i> [x](http://www.y) `c` $d$ @me #1\n"),
      "BLOCK_X=1 \\_a\\_ a\\|b &lt;i&gt; \\[x\\](http\\://www\\.y) \\`c\\` \\$d\\$ \\@&#8203;me \\#&#8203;1\\\\n");
  const std::string text = report::markdown_report(results_of(hostile_run()), 0);
  for (const char* live : {"<img", "</script", "[l](", "@me", ";|", "\x1b"}) EXPECT_THAT(text, Not(HasSubstr(live)));
}

TEST(Effects, FindTheDimensionThatMatters) {
  std::vector<Verdict> candidates;
  for (std::int64_t a = 1; a <= 3; ++a) {
    for (std::int64_t b = 1; b <= 4; ++b) {
      candidates.push_back(timed({{"IDLE", a}, {"SIZE", b}, {"FIXED", true}}, static_cast<double>(b)));
    }
  }
  const Verdicts run = run_of(candidates);
  const std::vector<report::Effect> effects = report::effects_of(report::standings_of(run));
  ASSERT_EQ(effects.size(), 2);
  EXPECT_EQ(effects[0].dimension, "SIZE");
  EXPECT_NEAR(effects[0].cost(), 4, 1e-9);
  EXPECT_NEAR(effects[0].values.back().best, 4, 1e-9);
  EXPECT_EQ(effects[1].cost(), 1);
}

TEST(Effects, ADimensionThatCostsMuchOnlyNearTheWinnerStillCounts) {
  std::vector<Verdict> candidates;
  for (std::int64_t size = 0; size < 6; ++size) {
    const double ms = std::pow(4, size);
    candidates.push_back(timed({{"PAD", true}, {"SIZE", size}}, size == 0 ? ms : 1.1 * ms));
    candidates.push_back(timed({{"PAD", false}, {"SIZE", size}}, size == 0 ? 1.57 : ms));
  }
  EXPECT_THAT(report::text_report(results_of(run_of(candidates)), {}), HasSubstr("PAD        █░░░░░░░░░░░ +57.0%"));
}

TEST(TextReport, PutsTheWinnerBesideTheStartAndShowsSpills) {
  Verdicts run = run_of_times({3, 2, 2.5});
  run.start = run.candidates[0].id;
  run.candidates[0].resources = Resources{255, 1024, 96, 0.125};
  run.candidates[1].resources = Resources{64, 2048, 0, 0.5};
  EXPECT_THAT(report::text_report(results_of(run), {}),
              testing::AllOf(HasSubstr(R"(
          TILE      time  speed-up  registers  spills  shared  occupancy
  start      1  3.000 ms     1.00×        255    96 B  1024 B        12%
  winner     2  2.000 ms     1.50×         64     0 B  2048 B        50%
)"),
                             HasSubstr("vs first  spills"), HasSubstr("+50.0%    96 B")));
  run.candidates[0] = failed(tile(1), Status::kWrongResult, "buffer 'y' differs");
  EXPECT_THAT(report::text_report(results_of(run), {}),
              HasSubstr("The start, TILE=1, has no time: wrong_result, buffer 'y' differs"));
}

TEST(Words, TimesHaveFourDigits) {
  EXPECT_EQ(report::figure_text(describe_metric(kTimeMetric), 0.0029124), "2.912 µs");
  EXPECT_EQ(report::figure_text(describe_metric(kTimeMetric), 0.99999), "1.000 ms");
  EXPECT_EQ(report::figure_text(describe_metric(kTimeMetric), 12345), "12.35 s");
}

}  // namespace
}  // namespace ptxtune::test
