#include "supervisor/energy_race.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/log.hpp"

namespace ptxtune::supervisor {
namespace {

constexpr double kHeatLoopS = 0.2;
constexpr double kFinalLoopS = 0.4;
constexpr double kSettlingOfALoopS = 0.1;
/// The shares of the race's time by which warming up and the heat have ended.
constexpr double kWarmedBy = 0.15;
constexpr double kHeatEndsBy = 0.6;
/// The temperature is steady once so many loops in a row have ended within a degree.
constexpr std::size_t kSteadyLoops = 3;

/// A slower candidate is taken to draw at least these shares of the fastest one's power, or of the lowest seen.
constexpr double kOfFastestsPower = 0.75;
constexpr double kOfLowestPower = 0.9;
constexpr double kSlowestContender = 2;

constexpr std::size_t kMostInEnergyFinal = 8;
constexpr std::size_t kFewestEnergyRounds = 3;
constexpr std::size_t kMostEnergyRounds = 6;
/// How far one loop may be off. A few may agree by luck, so theirs is at least this over their number.
constexpr double kErrorOfALoop = 0.025;

double time_of(const Verdict* verdict) { return verdict->summary.value().median_ms; }
std::optional<stats::Estimate> energy_in(const Verdict* verdict) { return score(*verdict, kEnergyMetric); }

double mean_of(std::span<const worker::Draw> loops, double worker::Draw::*figure) {
  double sum = 0;
  for (const worker::Draw& draw : loops) sum += draw.*figure;
  return sum / static_cast<double>(loops.size());
}

/// One of three or more may have been disturbed, and would make its candidate tie with all others.
std::vector<worker::Draw> without_stray(std::span<const worker::Draw> all) {
  std::vector<double> energies(all.size());
  std::ranges::transform(all, energies.begin(), &worker::Draw::energy_mj);
  const auto gap = [middle = stats::median(energies)](const worker::Draw& one) {
    return std::abs(one.energy_mj - middle);
  };
  std::vector<worker::Draw> loops(all.begin(), all.end());
  const auto furthest = std::ranges::max_element(loops, {}, gap);
  if (loops.size() >= 3 && gap(*furthest) > kErrorOfALoop * furthest->gross_mj) loops.erase(furthest);
  return loops;
}

/// A candidate and its loops so far.
struct Looper {
  Verdict* verdict;
  std::vector<worker::Draw> loops;

  /// False when it failed.
  bool take_turn(EnergyTrack& track, double seconds) {
    const std::optional<worker::Draw> draw = can_win(*verdict) ? track.loop(*verdict, seconds) : std::nullopt;
    if (!draw) return false;
    log::debug("{}: {:.4g} mJ at {:.1f} W and {} C", config_text(verdict->dims), draw->energy_mj, draw->power_w,
               draw->celsius);
    loops.push_back(*draw);
    verdict->metrics.set(std::string(kEnergyMetric), energy_of(loops));
    verdict->metrics.set(std::string(kPowerMetric), std::round(mean_of(loops, &worker::Draw::power_w) * 10) / 10);
    return true;
  }
};

/// Calls `meet` for each contender without a figure, the fastest first. It may give it one.
template <typename Meet>
void meet_contenders(const std::vector<Verdict*>& close, const Meet& meet) {
  double least_watts = HUGE_VAL;
  double least_mj = HUGE_VAL;
  for (Verdict* one : close) {
    const bool is_first = least_mj == HUGE_VAL;
    if (!energy_in(one) && (is_first || least_watts * time_of(one) <= least_mj)) meet(*one, is_first);
    const std::optional<stats::Estimate> energy = energy_in(one);
    if (!energy) continue;
    const double share = is_first ? kOfFastestsPower : kOfLowestPower;
    least_watts = std::min(least_watts, share * energy->value / time_of(one));
    least_mj = std::min(least_mj, energy->value);
  }
}

class EnergyRace {
 public:
  EnergyRace(EnergyTrack& track, double seconds) : track_(track), began_(track.now()), seconds_(seconds) {}

  /// False when the fastest failed in it. Slower ones may then have come within reach.
  bool run(const std::vector<Verdict*>& field, Verdict* start) {
    contenders_ = within_reach(field);
    if (contenders_.empty()) return true;
    if (!warm_up(*contenders_.front())) return can_win(*contenders_.front());
    meet_contenders(contenders_, [&](Verdict& one, bool is_first) {
      if (is_first || elapsed() < kHeatEndsBy * seconds_) Looper{&one}.take_turn(track_, kHeatLoopS);
    });
    run_final(start);
    // Its figures may have let others contend, and it may have left time over.
    meet_contenders(contenders_, [&](Verdict& one, bool /*is_first*/) {
      if (has_time_for(1)) Looper{&one}.take_turn(track_, kHeatLoopS);
    });
    return can_win(*contenders_.front());
  }

 private:
  /// False when a loop gave no figure.
  bool warm_up(Verdict& fastest) {
    std::vector<std::uint32_t> degrees;
    const auto is_steady = [&] {
      if (degrees.size() < kSteadyLoops) return false;
      const auto [least, most] = std::ranges::minmax(std::span(degrees).last(kSteadyLoops));
      return most - least <= 1;
    };
    while (!is_steady() && elapsed() + turn_s_ <= kWarmedBy * seconds_) {
      const double before = track_.now();
      Looper looper{&fastest};
      if (!looper.take_turn(track_, kFinalLoopS)) return false;
      turn_s_ = track_.now() - before;
      degrees.push_back(looper.loops.back().celsius);
    }
    return true;
  }

  void run_final(Verdict* start) {
    std::vector<Looper> loopers;
    for (Verdict* one : finalists()) loopers.push_back({one});
    if (start != nullptr && std::ranges::count(loopers, start, &Looper::verdict) == 0) loopers.push_back({start});
    for (std::size_t round = 1; round <= kMostEnergyRounds && !loopers.empty() && has_time_for(loopers.size());
         ++round) {
      for (Looper& looper : loopers) looper.take_turn(track_, kFinalLoopS);
      std::rotate(loopers.begin(), loopers.begin() + 1, loopers.end());
      if (round < kFewestEnergyRounds) continue;
      std::erase_if(loopers, [&](const Looper& looper) { return !ties_with_lowest(looper.verdict); });
      if (loopers.size() < 2) break;
    }
    if (start != nullptr && !energy_in(start)) Looper{start}.take_turn(track_, kHeatLoopS);
  }

  [[nodiscard]] double elapsed() const { return track_.now() - began_; }
  [[nodiscard]] bool has_time_for(std::size_t turns) const {
    return elapsed() + turn_s_ * static_cast<double>(turns) <= seconds_;
  }

  [[nodiscard]] bool ties_with_lowest(const Verdict* one) const {
    const Verdict* lowest = lowest_of({contenders_.begin(), contenders_.end()}, kEnergyMetric);
    const std::optional<stats::Estimate> own = energy_in(one);
    return own && lowest != nullptr && stats::tied(*own, energy_in(lowest).value());
  }

  /// As many as can have three rounds. The fastest of equals wins, so those that no faster one undercuts come first.
  [[nodiscard]] std::vector<Verdict*> finalists() const {
    std::vector<std::pair<std::pair<bool, double>, Verdict*>> close;
    double least_mj = HUGE_VAL;
    for (Verdict* one : contenders_) {
      if (!ties_with_lowest(one)) continue;
      const double mj = energy_in(one).value().value;
      close.push_back({{mj >= least_mj, mj}, one});
      least_mj = std::min(least_mj, mj);
    }
    std::ranges::stable_sort(close, {}, [](const auto& one) { return one.first; });
    std::vector<Verdict*> chosen;
    for (const auto& [place, one] : close) {
      // With the start, that is two more.
      if (chosen.size() == kMostInEnergyFinal ||
          (chosen.size() >= 2 && !has_time_for(kFewestEnergyRounds * (chosen.size() + 2))))
        break;
      chosen.push_back(one);
    }
    return chosen;
  }

  std::vector<Verdict*> contenders_;
  EnergyTrack& track_;
  double began_;
  double seconds_;
  double turn_s_ = kFinalLoopS + kSettlingOfALoopS;  ///< What a finalist's loop takes in all.
};

}  // namespace

stats::Estimate energy_of(std::span<const worker::Draw> all) {
  const std::vector<worker::Draw> loops = without_stray(all);
  // Student's t by the number of loops. That of two would make all candidates tie.
  constexpr std::array kReach{0.0, 0.0, 4.3, 4.3, 3.18, 2.78, 2.57};
  const auto count = static_cast<double>(loops.size());
  const double mean = mean_of(loops, &worker::Draw::energy_mj);
  double squares = 0;
  for (const worker::Draw& draw : loops) squares += (draw.energy_mj - mean) * (draw.energy_mj - mean);
  const double error = std::sqrt(squares / std::max(count - 1, 1.0) / count);
  const double reach = std::max(kReach.at(std::min(loops.size(), kReach.size() - 1)) * error,
                                kErrorOfALoop * mean_of(loops, &worker::Draw::gross_mj) / count);
  return {mean, std::max(mean - reach, mean / 10), mean + reach};
}

std::vector<Verdict*> within_reach(const std::vector<Verdict*>& field) {
  std::vector<Verdict*> close = field;
  std::erase_if(close, [](const Verdict* one) { return !can_win(*one); });
  std::ranges::stable_sort(close, {}, time_of);
  const double slowest_ms = close.empty() ? 0 : kSlowestContender * time_of(close.front());
  std::erase_if(close, [&](const Verdict* one) { return time_of(one) > slowest_ms; });
  return close;
}

void race_for_energy(const std::vector<Verdict*>& field, const std::optional<std::string>& start, EnergyTrack& track,
                     double seconds) {
  const auto named = std::ranges::find_if(field, [&](const Verdict* one) { return one->id == start; });
  EnergyRace race(track, seconds);
  while (!race.run(field, named != field.end() ? *named : nullptr)) log::debug("the fastest fell in a loop");
}

std::size_t left_out_of_energy_race(const std::vector<Verdict*>& field) {
  std::size_t count = 0;
  meet_contenders(within_reach(field), [&](const Verdict& /*one*/, bool /*is_first*/) { ++count; });
  return count;
}

void measure_energy(Verdict& candidate, EnergyTrack& track) {
  Looper looper{&candidate};
  if (looper.take_turn(track, kFinalLoopS)) looper.take_turn(track, kFinalLoopS);
}

}  // namespace ptxtune::supervisor
