#include "supervisor/energy_race.hpp"

#include <deque>
#include <map>
#include <random>

namespace ptxtune::supervisor {
namespace {

/// A GPU whose candidates each draw a power of their own, and more as it warms up.
class ScriptedWatts : public EnergyTrack {
 public:
  Verdict& add(double ms, double power_w) {
    Verdict& verdict = verdicts.emplace_back(Verdict{.id = std::to_string(verdicts.size()), .status = Status::kOk});
    verdict.summary = stats::summarize(std::vector{ms});
    watts[verdict.id] = power_w;
    return verdict;
  }

  std::optional<worker::Draw> loop(Verdict& candidate, double seconds) override {
    clock += seconds + 0.1;
    ++loops[candidate.id];
    if (candidate.id == failing) {
      candidate = {.id = candidate.id, .status = Status::kFault};
      return std::nullopt;
    }
    const double warmth = std::min(clock / warming_s, 1.0);
    const double power = watts.at(candidate.id) * (0.9 + 0.1 * warmth) * (1 + noise * normal(random));
    const double mj = power * candidate.summary.value().median_ms;
    return worker::Draw{mj, mj, power, static_cast<std::uint32_t>(40 + 20 * warmth)};
  }
  double now() override { return clock; }

  /// The winner's ID.
  std::string race(double seconds = 28, const std::optional<std::string>& start = std::nullopt) {
    std::vector<Verdict*> field(verdicts.size());
    std::ranges::transform(verdicts, field.begin(), [](Verdict& one) { return &one; });
    race_for_energy(field, start, *this, seconds);
    left_out = left_out_of_energy_race(field);
    const Verdict* winner = first_of_fastest({field.begin(), field.end()}, start, kEnergyMetric);
    return winner != nullptr ? winner->id : "none";
  }
  [[nodiscard]] stats::Estimate energy(std::size_t at) const { return score(verdicts[at], kEnergyMetric).value(); }

  std::deque<Verdict> verdicts;
  std::map<std::string, double> watts;
  std::map<std::string, int> loops;
  std::string failing;
  double noise = 0;
  double warming_s = 1e-9;
  double clock = 0;
  std::size_t left_out = 0;
  std::mt19937 random{1};
  std::normal_distribution<> normal;
};

TEST(EnergyRace, ASlowerOneWinsByLessPowerAndTheHopelessGetNoLoop) {
  ScriptedWatts track;
  track.add(1, 500);
  track.add(1.14, 400);
  track.add(1.2, 520);
  track.add(1.5, 500);
  track.add(3, 100);
  EXPECT_EQ(track.race(), "1");
  EXPECT_DOUBLE_EQ(track.energy(1).value, 456);
  EXPECT_EQ(track.loops["2"], 1);
  EXPECT_EQ(track.loops["3"] + track.loops["4"], 0);
  EXPECT_EQ(track.left_out, 0);
}

TEST(EnergyRace, ALowPowerLetsSlowerOnesContend) {
  ScriptedWatts track;
  track.add(1, 500);
  track.add(1.3, 350);
  track.add(1.42, 310);
  EXPECT_EQ(track.race(), "2");
}

TEST(EnergyRace, NoiseNeverMakesASlowerEqualWin) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    ScriptedWatts track;
    track.random.seed(seed);
    track.noise = 0.007;
    for (const double ms : {1.0, 1.05, 1.1, 1.15}) track.add(ms, 500 / ms);
    EXPECT_EQ(track.race(), "0") << seed;
  }
}

TEST(EnergyRace, AFewPercentAreToldFromNoise) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    ScriptedWatts track;
    track.random.seed(seed);
    track.noise = 0.005;
    track.add(1, 500);
    track.add(1.14, 500 / 1.14 * 0.96);
    EXPECT_EQ(track.race(), "1") << seed;
  }
}

TEST(EnergyRace, AColdGpuFavoursNobody) {
  ScriptedWatts track;
  track.warming_s = 2.5;
  track.add(1, 560);
  track.add(1.05, 500);
  EXPECT_EQ(track.race(), "1");
  EXPECT_DOUBLE_EQ(track.energy(0).value, 560);
}

TEST(EnergyRace, TheStartHasAFigureHoweverSlowItIs) {
  ScriptedWatts track;
  track.add(1, 500);
  track.add(10, 300);
  EXPECT_EQ(track.race(28, "1"), "0");
  EXPECT_DOUBLE_EQ(track.energy(1).value, 3000);
  EXPECT_EQ(track.loops["1"], 3);
}

TEST(EnergyRace, KeepsToItsTimeAndCountsThoseLeftOut) {
  ScriptedWatts track;
  for (int i = 0; i < 200; ++i) track.add(1 + i * 0.001, 500);
  EXPECT_EQ(track.race(10), "0");
  EXPECT_LE(track.clock, 10);
  EXPECT_EQ(track.left_out, 200 - track.loops.size());
  EXPECT_GT(track.loops.size(), 10);
  const std::size_t first_left_out = track.left_out;
  track.race(10);
  EXPECT_LT(track.left_out, first_left_out - 10);
}

TEST(EnergyRace, WithNoTimeTheFastestThatWorksStillHasAFigure) {
  ScriptedWatts track;
  track.add(1, 100);
  track.add(1.1, 500);
  track.failing = "0";
  EXPECT_EQ(track.race(0), "1");
  EXPECT_EQ(track.verdicts[0].status, Status::kFault);
}

TEST(EnergyRace, WhenTheFastestFallsThoseOutOfItsReachContend) {
  ScriptedWatts track;
  track.add(1, 500);
  track.add(3, 500);
  track.add(3.3, 400);
  track.failing = "0";
  EXPECT_EQ(track.race(), "2");
}

TEST(EnergyRace, OneStrayLoopCountsForNothing) {
  const stats::Estimate energy = energy_of(std::vector<worker::Draw>{{284, 284}, {265, 265}, {284, 284}, {284, 284}});
  EXPECT_DOUBLE_EQ(energy.value, 284);
  EXPECT_GT(energy.lo, 281);
}

TEST(EnergyRace, WhatWasTakenOffWidensTheInterval) {
  const stats::Estimate plain = energy_of(std::vector<worker::Draw>{{10, 10}});
  const stats::Estimate rest = energy_of(std::vector<worker::Draw>{{10, 100}});
  EXPECT_DOUBLE_EQ(plain.hi, 10.25);
  EXPECT_DOUBLE_EQ(rest.hi, 12.5);
}

}  // namespace
}  // namespace ptxtune::supervisor
