#include "diff/verdict_diff.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "runs.hpp"
#include "support/programs.hpp"

namespace ptxtune::test {
namespace {

using report::Change;
using report::VerdictDiff;
using testing::HasSubstr;

VerdictDiff diff_of(const Verdicts& before, const Verdicts& after, const report::DiffOptions& options = {}) {
  return report::diff_verdicts({"old.json", before}, {"new.json", after}, options);
}

const report::Comparison& comparison_of(const VerdictDiff& diff, std::int64_t value) {
  return *std::find_if(diff.compared.begin(), diff.compared.end(),
                       [&](const report::Comparison& one) { return *one.after.dims == tile(value); });
}

TEST(VerdictDiff, NamesEachKindOfChange) {
  const Verdicts before =
      run_of({timed(tile(1), 1), timed(tile(2), 2), timed(tile(3), 2), timed(tile(4), 2, 0.4), timed(tile(5), 2),
              failed(tile(6), Status::kFault, ""), failed(tile(7), Status::kFault, ""), timed(tile(8), 2, 0.4)});
  const Verdicts after = run_of({timed(tile(1), 1.02), timed(tile(2), 2.2), timed(tile(3), 1.8),
                                 timed(tile(4), 2.2, 0.4), failed(tile(5), Status::kTimeout, "spun"), timed(tile(6), 2),
                                 failed(tile(7), Status::kTimeout, ""), timed(tile(8), 2.01, 0.4)});
  const VerdictDiff diff = diff_of(before, after);
  const std::vector<Change> expected = {Change::kSame,         Change::kSlower,       Change::kFaster,
                                        Change::kInconclusive, Change::kNewlyFailing, Change::kNewlyFixed,
                                        Change::kStillFailing, Change::kInconclusive};
  for (std::int64_t value = 1; value <= 8; ++value) {
    EXPECT_EQ(comparison_of(diff, value).change, expected[value - 1]) << value;
    EXPECT_EQ(comparison_of(diff, value).regression, value == 2 || value == 5) << value;
  }
  const report::Ratio ratio = *comparison_of(diff, 2).ratio;
  EXPECT_NEAR(ratio.value, 1.1, 1e-9);
  EXPECT_NEAR(ratio.lo, 1.065, 0.005);
  EXPECT_NEAR(ratio.lo * ratio.hi, 1.21, 1e-9);
  EXPECT_EQ(diff.best->change, Change::kSame);
}

TEST(VerdictDiff, NeedsBothTheThresholdAndTheNoise) {
  const Verdicts before = run_of_times({1});
  EXPECT_TRUE(diff_of(before, run_of_times({1.05})).regression());
  EXPECT_FALSE(diff_of(before, run_of_times({1.05}), {.threshold = 0.06}).regression());
  EXPECT_FALSE(diff_of(before, run_of_times({1.05}), {.run_noise = 0.03}).regression());
  EXPECT_FALSE(diff_of(before, run_of_times({1.01}), {.threshold = 0}).regression());
  EXPECT_TRUE(diff_of(before, run_of_times({1.01}), {.threshold = 0, .run_noise = 0}).regression());
}

TEST(VerdictDiff, WidensIntervalsWithTheNumberOfComparisons) {
  const auto regresses_among = [](std::size_t count) {
    std::vector<double> times(count, 2);
    times[0] = 1;
    const Verdicts before = run_of_times(times);
    times[1] *= 1.035;
    return diff_of(before, run_of_times(times)).regression();
  };
  EXPECT_TRUE(regresses_among(2));
  EXPECT_FALSE(regresses_among(200));
  EXPECT_NEAR(report::family_score(1), 2.5758, 1e-4);
}

TEST(VerdictDiff, AllowsMoreNoiseToAKernelOfAFewMicroseconds) {
  const auto regresses = [](double ms, double ratio) {
    std::vector<double> times(76, ms);
    const Verdicts before = run_of_times(times);
    times.back() *= ratio;
    return diff_of(before, run_of_times(times)).regression();
  };
  EXPECT_FALSE(regresses(0.003, 1.066));  // As far as an unchanged Jacobi configuration moved on an H100.
  EXPECT_TRUE(regresses(0.003, 1.1));
  EXPECT_TRUE(regresses(0.03, 1.066));
}

TEST(VerdictDiff, ADroppedOrUnsafeCandidateCanBeSlowerButNeverFailsTheDiff) {
  Verdicts before = run_of_times({1, 2, 2, 2});
  Verdicts after = run_of_times({1, 2.15, 4, 4});
  after.candidates[1].stop_reason = before.candidates[2].stop_reason = StopReason::kDropped;
  before.candidates[3].unsafe_candidate = after.candidates[3].unsafe_candidate = true;
  const VerdictDiff diff = diff_of(before, after);
  EXPECT_EQ(comparison_of(diff, 2).change, Change::kInconclusive);
  EXPECT_EQ(comparison_of(diff, 3).change, Change::kSlower);
  EXPECT_EQ(comparison_of(diff, 4).change, Change::kSlower);
  EXPECT_FALSE(diff.regression());
}

TEST(VerdictDiff, AFinalistCountsAsFullySampledFromFiveSamplesOrAllThatWerePlanned) {
  Verdicts after = run_of_times({1, 4});
  Verdict& hurried = after.candidates[1];
  hurried.summary = stats::summarize(std::vector{4.0, 4.0});
  hurried.stop_reason = StopReason::kTimeLimit;
  hurried.repeats = 100;
  EXPECT_FALSE(diff_of(run_of_times({1, 2}), after).regression());
  hurried.repeats = 2;
  EXPECT_TRUE(diff_of(run_of_times({1, 2}), after).regression());
}

TEST(VerdictDiff, FlaggedTimingsExplainOnlyTheirOwnSlowness) {
  Verdicts throttled = run_of_times({1.7});
  throttled.candidates[0].flags = {"throttled"};
  const Verdicts normal = run_of_times({1});
  const VerdictDiff diff = diff_of(normal, throttled);
  EXPECT_EQ(diff.best->change, Change::kInconclusive);
  EXPECT_THAT(diff.warnings, testing::Contains(HasSubstr("New run. Flagged")));
  EXPECT_TRUE(diff_of(throttled, run_of_times({3})).regression());
}

Verdicts at_clock(double ms, std::uint32_t sm_mhz, std::uint32_t memory_mhz = 2619) {
  Verdicts run = run_of_times({ms});
  run.device.sm_clock_mhz = 2000;
  run.candidates[0].clocks = Clocks{sm_mhz, sm_mhz, sm_mhz, memory_mhz};
  return run;
}

TEST(VerdictDiff, UnlikeClocksLeaveOpenWhatTheyCouldExplainOrHide) {
  const Verdicts before = at_clock(1, 1600);
  const auto change_to = [&](const Verdicts& after) { return diff_of(before, after).best->change; };
  EXPECT_EQ(change_to(at_clock(1.06, 1570)), Change::kSlower);
  EXPECT_EQ(change_to(at_clock(1.06, 1500)), Change::kInconclusive);
  EXPECT_EQ(change_to(at_clock(1.06, 1600, 2400)), Change::kInconclusive);
  EXPECT_EQ(change_to(at_clock(1.06, 2000)), Change::kSlower);
  EXPECT_EQ(change_to(at_clock(1.00, 2000)), Change::kInconclusive);
  EXPECT_EQ(change_to(at_clock(0.80, 2000)), Change::kInconclusive);
  EXPECT_EQ(change_to(at_clock(0.70, 2000)), Change::kFaster);
}

TEST(VerdictDiff, AgainstAFileWithoutClocksOnlyAVeryLowClockExcuses) {
  const Verdicts stored = run_of_times({1});
  Verdicts wavering = at_clock(1.3, 1600);
  wavering.candidates[0].flags = {"throttled"};
  EXPECT_TRUE(diff_of(stored, wavering).regression());
  EXPECT_EQ(diff_of(stored, at_clock(1.4, 1400)).best->change, Change::kInconclusive);
}

TEST(VerdictDiff, OnlyRecordedClocksLetADoubtfulSlowDownPass) {
  using testing::IsEmpty;
  using testing::Not;
  EXPECT_THAT(diff_of(at_clock(1, 1600), at_clock(1.06, 1500)).undecided, IsEmpty());
  const Verdicts stored = run_of_times({1});
  EXPECT_THAT(diff_of(stored, at_clock(1.4, 1400)).undecided, IsEmpty());
  EXPECT_THAT(diff_of(stored, at_clock(3, 1400)).undecided, Not(IsEmpty()));
  EXPECT_THAT(diff_of(stored, run_of({timed(tile(1), 1.1, 0.9)})).undecided, IsEmpty());
  EXPECT_THAT(diff_of(stored, run_of({timed(tile(1), 1.45, 0.9)})).undecided, Not(IsEmpty()));
}

TEST(VerdictDiff, TheStartIsGuardedWhicheverConfigurationItIs) {
  Verdicts before = run_of_times({1, 2, 4});
  Verdicts after = before;
  before.start = before.candidates[1].id;
  after.start = after.candidates[2].id;
  before.candidates[1].stop_reason = StopReason::kDropped;
  EXPECT_TRUE(diff_of(before, after).regression());
  after.candidates[2].stop_reason = StopReason::kDropped;
  EXPECT_FALSE(diff_of(before, after).regression());
  EXPECT_THAT(diff_of(before, after).undecided, testing::ElementsAre(HasSubstr("the start's time is +100%")));
}

TEST(VerdictDiff, OutputsThatAreGoneOrOfAnotherSizeAreChanges) {
  Verdicts before = run_of_times({1});
  before.answers = {{.name = "path", .elements = 10, .digest = 7}, {.name = "receipt", .digest = 1}};
  Verdicts after = before;
  EXPECT_FALSE(diff_of(before, after).regression());
  after.answers = {{.name = "path", .elements = 9, .digest = 7}};
  EXPECT_THAT(diff_of(before, after).changed_answers,
              testing::ElementsAre("'path' had 10 rows, and now has 9", HasSubstr("'receipt' is no longer")));
  after.answers.clear();
  EXPECT_FALSE(diff_of(before, after).regression());
  after.candidates[0].checked = false;
  EXPECT_TRUE(diff_of(before, after).regression());
}

TEST(VerdictDiff, AnotherFlushExplainsOnlySoMuch) {
  for (const double ms : {1.2, 1.6}) {
    Verdicts after = run_of_times({ms});
    after.candidates[0].flush = Flush::kRead;
    EXPECT_EQ(diff_of(run_of_times({1}), after).best->change, ms < 1.3 ? Change::kInconclusive : Change::kSlower);
  }
}

TEST(VerdictDiff, ACandidateThatStopsCompilingOrTurnsUnsafeIsNewlyFailing) {
  const Verdicts before = run_of_times({1, 2, 3, 4});
  Verdicts after = run_of_times({1, 2, 3});
  after.candidates[1].unsafe_candidate = true;
  after.candidates[2] = failed(tile(3), Status::kNotRun, "");
  after.excluded = {{before.candidates[3].id, tile(4), Exclusion::kCompileError, "error"}};
  const VerdictDiff diff = diff_of(before, after);
  EXPECT_EQ(diff.count(Change::kNewlyFailing), 2);
  EXPECT_EQ(diff.only_old.size(), 1);
}

TEST(VerdictDiff, AChangeOfWinnerAmongTiesIsNoChange) {
  const Verdicts before = run_of_times({1, 1.004});
  const Verdicts after = run_of_times({1.005, 1.001});
  const VerdictDiff diff = diff_of(before, after);
  EXPECT_NE(*diff.best->before.id, *diff.best->after.id);
  EXPECT_EQ(diff.best->change, Change::kSame);
}

TEST(VerdictDiff, LosingTheWinnerCountsOnlyWhenTheNewPlanLacksIt) {
  const Verdicts before = run_of_times({2, 1});
  Verdicts after = run_of_times({2});
  EXPECT_FALSE(diff_of(before, after).regression());
  after.plan_digest = "a smaller space";
  EXPECT_TRUE(diff_of(before, after).best->regression);
  after.search = SearchInfo{"model", 1, 0};
  EXPECT_FALSE(diff_of(before, after).regression());
}

TEST(VerdictDiff, ARunThatGaveUpWithoutAWinnerIsARegression) {
  Verdicts after = run_of({failed(tile(9), Status::kFault, "trap"), failed(tile(1), Status::kNotRun, "no reference")});
  after.complete = false;
  after.notes = {"the reference failed"};
  const VerdictDiff diff = diff_of(run_of_times({1, 2}), after);
  EXPECT_TRUE(diff.winner_lost && diff.regression());
  EXPECT_THAT(diff.warnings, testing::Contains(HasSubstr("the reference failed")));
}

TEST(VerdictDiff, AllowsForTheEventsOwnTimeBetweenUnlikeBatches) {
  const auto regresses = [](std::uint32_t new_batch) {
    Verdicts before = run_of_times({0.0016});
    Verdicts after = run_of_times({0.0016 * 1.08});
    before.candidates[0].batch = 100;
    after.candidates[0].batch = new_batch;
    return diff_of(before, after).regression();
  };
  EXPECT_FALSE(regresses(32));
  EXPECT_TRUE(regresses(100));
}

TEST(VerdictDiff, RefusesRunsOfDifferentWork) {
  const Verdicts before = run_of_times({1});
  const auto refusal = [&](const std::function<void(Verdicts&)>& change) {
    Verdicts after = before;
    change(after);
    return input_error_of([&] { diff_of(before, after); });
  };
  EXPECT_THAT(refusal([](Verdicts& v) { v.problem["n"] = 2048; }), HasSubstr("n is 1024 against 2048"));
  EXPECT_THAT(refusal([](Verdicts& v) { v.problem["m"] = 1; }), HasSubstr("m is absent against 1"));
  EXPECT_THAT(refusal([](Verdicts& v) { v.inputs_digest = "other"; }), HasSubstr("inputs differ"));
  EXPECT_THAT(refusal([](Verdicts& v) { v.kernel = "shift"; }), HasSubstr("scale against shift"));
  EXPECT_THAT(refusal([](Verdicts& v) { v.settings.cache = CacheMode::kCold; }), HasSubstr("warm against cold"));
  EXPECT_THAT(refusal([](Verdicts& v) { v = run_of({timed(tile(2), 1)}); }), HasSubstr("no candidate in common"));
}

TEST(VerdictDiff, MatchesAFileWithoutAKernelByConfiguration) {
  Verdicts t4 = run_of_times({1.5});
  t4.kernel = t4.inputs_digest = t4.device.name = "";
  t4.problem.clear();
  t4.best = t4.candidates[0].id = "other";
  const Verdicts before = run_of_times({1});
  const VerdictDiff diff = diff_of(before, t4);
  EXPECT_EQ(diff.count(Change::kSlower), 1);
  EXPECT_THAT(diff.warnings, testing::Contains(HasSubstr("kernel, GPU, inputs")));
}

/// 76 candidates under fixed stopping. Each run moves every candidate by 1%, and each sample by 2% more.
Verdicts noisy_run(std::mt19937_64& random, double scale) {
  std::normal_distribution<double> normal;
  std::vector<Verdict> candidates;
  for (std::int64_t value = 0; value < 76; ++value) {
    Verdict verdict =
        timed(tile(value), scale * (1 + 0.01 * static_cast<double>(value)) * std::exp(0.01 * normal(random)));
    for (double& ms : verdict.times_ms) ms *= std::exp(0.02 * normal(random));
    verdict.summary = stats::summarize(verdict.times_ms);
    candidates.push_back(std::move(verdict));
  }
  return run_of(std::move(candidates));
}

TEST(VerdictDiff, TellsSimulatedNoiseFromATenPercentSlowDown) {
  std::mt19937_64 random(1);
  int false_alarms = 0;
  for (int trial = 0; trial < 40; ++trial) {
    const Verdicts before = noisy_run(random, 1);
    false_alarms += diff_of(before, noisy_run(random, 1)).regression() ? 1 : 0;
    EXPECT_TRUE(diff_of(before, noisy_run(random, 1.1)).regression());
  }
  EXPECT_LE(false_alarms, 1);
}

TEST(VerdictDiff, AChangeThatScattersTheCandidatesIsNotTakenForNoise) {
  const std::vector<double> times = {1, 2, 2, 2, 2, 2, 2, 2, 2, 2};
  EXPECT_TRUE(diff_of(run_of_times(times), run_of_times({1, 1.2, 1.4, 1.6, 1.8, 2, 2.1, 2.2, 2.3, 2.4})).regression());
}

}  // namespace
}  // namespace ptxtune::test
