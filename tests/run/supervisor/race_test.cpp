#include "supervisor/race.hpp"

#include <gmock/gmock.h>

#include <map>
#include <random>
#include <set>

namespace ptxtune::supervisor {
namespace {

using testing::Contains;
using testing::Not;

/// Candidates "0", "1", ... with these true times and normal noise, screened as a worker would.
class ScriptedTrack : public Track {
 public:
  ScriptedTrack(std::vector<double> true_ms, double noise, unsigned seed, std::uint32_t batch = 1)
      : true_ms_(std::move(true_ms)), noise_(noise), random_(seed) {
    for (std::size_t i = 0; i < true_ms_.size(); ++i) {
      Verdict verdict{.id = std::to_string(i), .status = Status::kOk, .repeats = 100, .batch = batch};
      verdict.times_ms = draw(verdict, 5);
      verdict.summary = stats::summarize(verdict.times_ms);
      verdicts.candidates.push_back(verdict);
    }
  }

  const Verdict& run() {
    std::vector<Verdict*> field;
    field.reserve(verdicts.candidates.size());
    for (Verdict& verdict : verdicts.candidates) field.push_back(&verdict);
    rank(verdicts, race(field, verdicts.settings, *this));
    return *find_verdict(verdicts, verdicts.best.value());
  }

  std::optional<Turn> sample(Verdict& candidate, std::uint32_t samples, std::uint32_t batch) override {
    turns.push_back(candidate.id);
    if (faults.contains(candidate.id)) {
      candidate.status = Status::kFault;
      return std::nullopt;
    }
    Turn turn{draw(candidate, samples), unbatchable.contains(candidate.id) ? 1 : batch};
    for (const double ms : turn.times_ms) clock_ += ms * turn.batch / 1e3;
    return turn;
  }
  bool recheck(Verdict& candidate, bool /*leader*/) override {
    rechecked.insert(candidate.id);
    if (wrong_later.contains(candidate.id)) candidate.status = Status::kWrongResult;
    return candidate.status == Status::kOk;
  }
  double now() override { return clock_; }
  bool out_of_budget() override { return turns.size() >= most_turns; }

  Verdicts verdicts;
  std::set<std::string> faults, wrong_later, unbatchable, rechecked;
  std::vector<std::string> turns;
  std::size_t most_turns = SIZE_MAX;

 private:
  std::vector<double> draw(const Verdict& verdict, std::uint32_t count) {
    std::normal_distribution<double> normal;
    std::vector<double> times(count);
    for (double& time : times) time = true_ms_[std::stoul(verdict.id)] * (1 + noise_ * normal(random_));
    return times;
  }

  std::vector<double> true_ms_;
  double noise_;
  std::mt19937 random_;
  double clock_ = 0;
};

TEST(Race, FindsAWinnerThatScreeningCannotTell) {
  int right = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    right += ScriptedTrack({1.03, 1.04, 1.0, 1.03, 1.05, 1.03, 1.1}, 0.03, seed).run().id == "2" ? 1 : 0;
  }
  EXPECT_GE(right, 98);
}

TEST(Race, TheFirstOfEqualsWinsHoweverManyThereAre) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::vector<double> times(200, 1.0);
    times[0] = 1.03;
    EXPECT_EQ(ScriptedTrack(times, 0.004, seed).run().id, "1") << seed;
  }
}

TEST(Race, TiesEqualCandidatesAndNeverTheSlowOne) {
  int all_tied = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::vector<double> times(10, 1.0);
    times.push_back(1.3);
    ScriptedTrack track(times, 0.05, seed);
    EXPECT_NE(track.run().id, "10");
    EXPECT_THAT(track.verdicts.ties, Not(Contains("10")));
    all_tied += track.verdicts.ties.size() == 9 ? 1 : 0;
  }
  EXPECT_GE(all_tied, 90);
}

TEST(Race, ReportsTheWinnerFromSamplesThatDidNotSelectIt) {
  double reported = 0;
  constexpr int kRaces = 100;
  for (unsigned seed = 0; seed < kRaces; ++seed) {
    reported += ScriptedTrack(std::vector<double>(20, 1.0), 0.05, seed).run().summary->median_ms / kRaces;
  }
  // The lowest of twenty such medians would be about 2% short.
  EXPECT_NEAR(reported, 1.0, 0.006);
}

TEST(Race, TakesNoMoreSamplesThanRepeats) {
  for (const std::uint32_t repeats : {20U, 21U, 37U, 100U}) {
    ScriptedTrack track({1, 1, 1, 1}, 0.2, repeats);
    for (Verdict& verdict : track.verdicts.candidates) verdict.repeats = repeats;
    track.run();
    for (const Verdict& verdict : track.verdicts.candidates) {
      EXPECT_LE(verdict.times_ms.size() + verdict.selection_times_ms.size(), repeats);
    }
  }
}

TEST(Race, SpendsNothingOnTheClearlySlower) {
  ScriptedTrack track({2, 1, 1.2}, 0.001, 1);
  EXPECT_EQ(track.run().stop_reason, StopReason::kStable);
  EXPECT_THAT(track.turns, Not(Contains("0")));
  EXPECT_THAT(track.turns, Contains("2").Times(1));
  EXPECT_EQ(track.verdicts.candidates[0].stop_reason, StopReason::kDropped);
  EXPECT_EQ(track.verdicts.candidates[2].stop_reason, StopReason::kDropped);
}

TEST(Race, StopsOnSteadyJitterOnceTheMedianHasSettled) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    ScriptedTrack track({0.005}, 0.1, seed);
    track.verdicts.candidates[0].repeats = 1000;
    const Verdict& only = track.run();
    EXPECT_EQ(only.stop_reason, StopReason::kStable);
    EXPECT_LT(only.times_ms.size(), 200U);
  }
}

TEST(Race, GivesTheDroppedAnotherChanceWhenTheLeaderProvesWrong) {
  ScriptedTrack track({3, 1, 1.01, 2, 1.02}, 0.001, 1);
  track.wrong_later = {"1", "4"};
  track.faults = {"2"};
  const Verdict& winner = track.run();
  EXPECT_EQ(winner.id, "3");
  EXPECT_GT(winner.times_ms.size(), 5U);
  EXPECT_THAT(track.rechecked, Contains("3"));
}

TEST(Race, FinalistsShareOneBatchSize) {
  ScriptedTrack batched({0.003, 0.003}, 0.001, 1, 32);
  EXPECT_EQ(batched.run().batch, 100U);
  ScriptedTrack mixed({0.003, 0.003, 0.003}, 0.001, 1, 32);
  mixed.unbatchable = {"1"};
  mixed.run();
  for (const Verdict& verdict : mixed.verdicts.candidates) EXPECT_EQ(verdict.batch, 1U);
}

TEST(Race, StillNamesACheckedWinnerWhenTheBudgetEnds) {
  for (std::size_t turns = 0; turns < 20; ++turns) {
    ScriptedTrack track({1.06, 1, 1.05}, 0.001, 1);
    track.most_turns = turns;
    EXPECT_EQ(track.run().id, "1");
    EXPECT_THAT(track.rechecked, Contains("1"));
    EXPECT_LE(track.turns.size(), turns);
  }
}

TEST(Race, UnderFixedStoppingMeasuresTheCloseOnesAgainInFull) {
  ScriptedTrack track({1.1, 1, 5}, 0.01, 1);
  track.verdicts.settings.stopping = Stopping::kFixed;
  EXPECT_EQ(track.run().id, "1");
  EXPECT_EQ(track.verdicts.candidates[0].times_ms.size(), 100U);
  EXPECT_EQ(track.verdicts.candidates[0].stop_reason, StopReason::kFixed);
  EXPECT_THAT(track.turns, Not(Contains("2")));
}

}  // namespace
}  // namespace ptxtune::supervisor
