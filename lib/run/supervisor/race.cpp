#include "supervisor/race.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/log.hpp"
#include "protocol/sampling_rules.hpp"
#include "supervisor/race_rules.hpp"

namespace ptxtune::supervisor {
namespace {

constexpr std::size_t kFewestRounds = 3;
constexpr double kTurnMs = 2.5;

struct Entrant {
  Verdict* verdict = nullptr;
  std::size_t precedence = 0;  ///< Among equals, the lowest wins.
  std::vector<double> heat;
  std::vector<double> final;
  ClockTally heat_clocks;
  ClockTally final_clocks;
  StopReason stop = StopReason::kScreened;
};

double median_of(const Verdict& verdict) { return verdict.summary.value().median_ms; }

/// How much of its time against the leader's a lower clock may account for.
double clock_handicap(const Verdict& verdict, const Verdict& leader) {
  if (!verdict.clocks || !leader.clocks) return 1;
  return std::max(1.0, static_cast<double>(leader.clocks->sm_max_mhz) / verdict.clocks->sm_min_mhz);
}

/// Cuts a list, whose fastest is first, to `most`. The few that would win a tie stay, though noise put them further
/// down.
template <typename Item, typename Time, typename Precedence>
void cut_to(std::size_t most, std::vector<Item>& items, const Time& ms_of, const Precedence& precedence_of) {
  constexpr std::size_t kMostFavoured = 4;
  if (items.size() <= most) return;
  const double bound_ms = ms_of(items.front()) * (1 + 2 * stats::kTieFraction);
  const auto close_end = std::ranges::find_if(items, [&](const Item& item) { return ms_of(item) > bound_ms; });
  const auto first_free = items.begin() + static_cast<std::ptrdiff_t>(most - std::min(kMostFavoured, most / 2));
  if (first_free < close_end) std::ranges::stable_sort(first_free, close_end, {}, precedence_of);
  items.resize(most);
}

/// Those that can win and are close enough to the best, fastest first.
std::vector<Entrant> contenders_of(const std::vector<Verdict*>& field, const RaceLimits& limits, Stopping stopping,
                                   const std::optional<std::string>& start) {
  std::vector<Entrant> entrants;
  for (std::size_t place = 0; place < field.size(); ++place) {
    if (can_win(*field[place])) entrants.push_back({field[place], field[place]->id == start ? 0 : place + 1});
  }
  if (entrants.empty()) return entrants;
  const auto ms_of = [](const Entrant& entrant) { return median_of(*entrant.verdict); };
  std::ranges::stable_sort(entrants, {}, ms_of);
  const Verdict& leader = *entrants.front().verdict;
  std::erase_if(entrants, [&](const Entrant& entrant) {
    Verdict& verdict = *entrant.verdict;
    const double at_best = verdict.summary->min_ms - event_overhead_ms(verdict) / verdict.batch;
    const bool is_out =
        at_best > kContenderFactor * std::max(limits.drift, clock_handicap(verdict, leader)) * median_of(leader);
    if (is_out && stopping == Stopping::kRace) verdict.stop_reason = StopReason::kDropped;
    return is_out;
  });
  if (stopping == Stopping::kRace) cut_to(limits.contenders, entrants, ms_of, &Entrant::precedence);
  return entrants;
}

/// One attempt to find the winner: heats that select it, then a final that times it.
class Contest {
 public:
  Contest(std::vector<Entrant> entrants, const MeasureSettings& settings, Track& track, double stage_seconds)
      : entrants_(std::move(entrants)),
        fixed_(settings.stopping == Stopping::kFixed),
        track_(track),
        stage_seconds_(stage_seconds) {
    const Verdict& leader = *entrants_.front().verdict;
    const double run_ms = run_ms_of(leader);
    const bool automatic = !fixed_ && settings.batch == 0 && leader.batch > 1;
    batch_ = automatic ? std::max(leader.batch, worker::auto_batch(run_ms, worker::Precision::kFinal)) : leader.batch;
    turn_ =
        run_ms > worker::kLongRunMs ? 1 : static_cast<std::size_t>(std::clamp(kTurnMs / (run_ms * batch_), 2.0, 4.0));
    std::uint32_t repeats = leader.repeats;
    for (const Entrant& entrant : entrants_) repeats = std::min(repeats, entrant.verdict->repeats);
    const std::size_t room = repeats - std::min(repeats, worker::screening_samples(repeats, 0));
    final_room_ = fixed_ ? repeats : (3 * room + 6) / 7;
    heat_room_ = fixed_ ? 0 : room - final_room_;
  }

  /// Null when every entrant failed.
  Verdict* run() {
    while (!run_stages()) {
      for (Entrant& entrant : entrants_) entrant = {entrant.verdict, entrant.precedence};
    }
    break_tie();
    bool has_leader = false;
    std::size_t audited = 0;
    std::erase_if(running_, [&](Entrant* entrant) {
      if (has_leader && audited >= kMostFinalists) return false;
      ++audited;
      const bool passed = track_.recheck(*entrant->verdict, !has_leader);
      has_leader = has_leader || passed;
      return !passed;
    });
    for (Entrant& entrant : entrants_) write_back(entrant);
    return running_.empty() ? nullptr : running_.front()->verdict;
  }

 private:
  using Stage = std::vector<double> Entrant::*;

  /// False when an entrant could not be batched like the rest, and all must start again with its batch.
  bool run_stages() {
    running_.clear();
    for (Entrant& entrant : entrants_) {
      if (can_win(*entrant.verdict)) running_.push_back(&entrant);
    }
    batch_changed_ = false;
    run_heats();
    const auto heat_ms = [](const Entrant* one) {
      return one->heat.empty() ? median_of(*one->verdict) : stats::median(one->heat);
    };
    if (!fixed_) cut_to(kMostFinalists, running_, heat_ms, &Entrant::precedence);
    for (std::size_t i = 0; i < std::min(running_.size(), kMostFinalists); ++i)
      track_.expect_audit(*running_[i]->verdict);
    run_final();
    if (!batch_changed_ && winner_was_beaten()) {
      // The final has now done the selecting, so the time to report must come from further samples if there is room.
      sort_by(&Entrant::final);
      if (!fixed_ && running_.front()->heat.size() + running_.front()->final.size() <= heat_room_) {
        for (Entrant* entrant : running_) {
          const std::vector<double> used = std::exchange(entrant->final, {});
          entrant->heat_clocks.add(std::exchange(entrant->final_clocks, {}).result());
          entrant->heat.insert(entrant->heat.end(), used.begin(), used.end());
        }
        run_final();
        if (winner_was_beaten()) sort_by(&Entrant::final);
      }
    }
    return !batch_changed_;
  }

  void break_tie() {
    const auto unsampled = [](const Entrant* entrant) { return entrant->final.empty(); };
    if (running_.empty() || std::ranges::any_of(running_, unsampled)) return;
    const auto ms_of = [](const Entrant* entrant) { return stats::summarize(entrant->final).median_ms; };
    const double leader_ms = ms_of(running_.front());
    double fastest_ms = ms_of(std::ranges::min(running_, {}, ms_of));
    // In so much noise that the lowest median is far below a tied leader's, it is only the luckiest.
    if (leader_ms / fastest_ms - 1 > stats::kTieFraction) fastest_ms = leader_ms;
    // One that only the final's noise has brought so close is no tie.
    const auto overall_ms = [](const Entrant* entrant) {
      std::vector<double> all = entrant->heat;
      all.insert(all.end(), entrant->final.begin(), entrant->final.end());
      return stats::median(all);
    };
    const double bound_ms = overall_ms(running_.front()) * (1 + 1.25 * stats::kTieFraction);
    const auto first = std::ranges::min_element(running_, {}, [&](const Entrant* entrant) {
      const bool ties =
          std::abs(ms_of(entrant) / fastest_ms - 1) <= stats::kTieFraction && overall_ms(entrant) <= bound_ms;
      return std::pair(!ties, entrant->precedence);
    });
    std::rotate(running_.begin(), first, first + 1);
  }

  void run_heats() {
    const double start = track_.now();
    for (std::size_t rounds = 1; running_.size() > 1 && run_round(&Entrant::heat, heat_room_, rounds); ++rounds) {
      sort_by(&Entrant::heat);
      const std::vector<Standing> standings = standings_now();
      bool all_resolved = true;
      std::size_t place = 0;
      std::erase_if(running_, [&](Entrant* entrant) {
        const Standing& standing = standings[place++];
        const bool dropped = clearly_slower(standing, standings.front(), rounds);
        if (dropped) entrant->stop = StopReason::kDropped;
        all_resolved = all_resolved && (dropped || resolved(standing));
        return dropped;
      });
      log::debug("heat {}: {} left", rounds, running_.size());
      if (rounds >= kFewestRounds && (all_resolved || track_.now() - start > stage_seconds_)) return;
    }
  }

  void run_final() {
    const double start = track_.now();
    const auto is_stable = [](const Entrant* entrant) { return stable(entrant->final); };
    StopReason stop = StopReason::kTimeLimit;
    for (std::size_t rounds = 1; run_round(&Entrant::final, final_room_, rounds); ++rounds) {
      const bool long_enough = rounds >= kFewestRounds && track_.now() - start > stage_seconds_;
      if (!fixed_ && (long_enough || std::all_of(running_.begin(), running_.end(), is_stable))) break;
    }
    for (Entrant* entrant : running_) {
      if (entrant->final.size() >= final_room_) stop = fixed_ ? StopReason::kFixed : StopReason::kMaxRepeats;
      entrant->stop = !fixed_ && is_stable(entrant) ? StopReason::kStable : stop;
    }
  }

  /// Gives each a turn, starting from a different one each round. False when no whole round could be run.
  bool run_round(Stage stage, std::size_t room, std::size_t round) {
    if (running_.empty() || batch_changed_) return false;
    const auto samples =
        static_cast<std::uint32_t>(std::min(turn_, room - std::min(room, (running_[0]->*stage).size())));
    if (samples == 0) return false;
    bool whole = true;
    for (std::size_t i = 0; i < running_.size() && whole; ++i) {
      Entrant& entrant = *running_[(i + round) % running_.size()];
      whole = !track_.out_of_budget() && take_turn(entrant, stage, samples);
    }
    std::erase_if(running_, [](const Entrant* entrant) { return !can_win(*entrant->verdict); });
    return whole && !running_.empty();
  }

  bool take_turn(Entrant& entrant, Stage stage, std::uint32_t samples) {
    const auto turn = track_.sample(*entrant.verdict, samples, batch_);
    if (!turn) return true;
    (entrant.*stage).insert((entrant.*stage).end(), turn->times_ms.begin(), turn->times_ms.end());
    (stage == &Entrant::final ? entrant.final_clocks : entrant.heat_clocks).add(turn->clocks);
    batch_changed_ = turn->batch < batch_;
    batch_ = std::min(batch_, turn->batch);
    return !batch_changed_;
  }

  void sort_by(Stage stage) {
    std::stable_sort(running_.begin(), running_.end(),
                     [&](Entrant* a, Entrant* b) { return stats::median(a->*stage) < stats::median(b->*stage); });
  }

  /// Nobody is taken to be less noisy than the typical entrant: a few samples can agree by chance.
  [[nodiscard]] std::vector<Standing> standings_now() const {
    std::vector<Standing> standings;
    std::vector<double> spreads;
    for (const Entrant* entrant : running_) {
      spreads.push_back(relative_spread(entrant->heat.size() > 2 ? entrant->heat : entrant->verdict->times_ms));
      standings.push_back({stats::median(entrant->heat), spreads.back(), entrant->heat.size()});
    }
    const double typical = stats::median(spreads);
    for (Standing& standing : standings) standing.spread = std::max(standing.spread, typical);
    return standings;
  }

  /// True when the final shows another to be faster than the selected winner, and not merely tied with it.
  [[nodiscard]] bool winner_was_beaten() const {
    const auto unsampled = [](const Entrant* entrant) { return entrant->final.empty(); };
    if (running_.empty() || std::any_of(running_.begin(), running_.end(), unsampled)) return false;
    const stats::Summary winner = stats::summarize(running_.front()->final);
    return std::any_of(running_.begin(), running_.end(), [&](const Entrant* entrant) {
      const stats::Summary other = stats::summarize(entrant->final);
      return other.median_ms < winner.median_ms && (fixed_ || !stats::tied(other, winner));
    });
  }

  void write_back(Entrant& entrant) const {
    Verdict& verdict = *entrant.verdict;
    if (!can_win(verdict)) return;
    for (std::vector<double>* later : {&entrant.heat, &entrant.final}) {
      if (later->empty()) continue;
      verdict.selection_times_ms.insert(verdict.selection_times_ms.end(), verdict.times_ms.begin(),
                                        verdict.times_ms.end());
      verdict.times_ms = std::move(*later);
      verdict.summary = stats::summarize(verdict.times_ms);
      verdict.batch = batch_;
      verdict.clocks = (later == &entrant.final ? entrant.final_clocks : entrant.heat_clocks).result();
    }
    if (!fixed_ || entrant.stop != StopReason::kScreened) verdict.stop_reason = entrant.stop;
  }

  std::vector<Entrant> entrants_;
  std::vector<Entrant*> running_;  ///< The leader first.
  bool fixed_;
  Track& track_;
  double stage_seconds_;
  std::uint32_t batch_ = 1;
  bool batch_changed_ = false;
  std::size_t turn_ = 1;
  std::size_t heat_room_ = 0;
  std::size_t final_room_ = 0;
};

}  // namespace

RaceLimits RaceLimits::within(double seconds) {
  constexpr double kFewestContenders = 4;
  constexpr double kSecondsEach = 2 * kFewestRounds * kTurnMs / 1e3;
  const RaceLimits full;
  const double room = std::clamp(seconds / 1.5 / kSecondsEach, kFewestContenders, static_cast<double>(full.contenders));
  return {static_cast<std::size_t>(room), std::min(full.stage_seconds, seconds / 4)};
}

std::optional<std::string> race(const std::vector<Verdict*>& field, const MeasureSettings& settings, Track& track,
                                RaceLimits limits, const std::optional<std::string>& start) {
  const auto can_still_win = [](const Verdict* verdict) { return can_win(*verdict); };
  while (true) {
    std::vector<Entrant> entrants = contenders_of(field, limits, settings.stopping, start);
    if (entrants.empty()) return std::nullopt;
    const auto before = std::count_if(field.begin(), field.end(), can_still_win);
    const Verdict* winner = Contest(std::move(entrants), settings, track, limits.stage_seconds).run();
    // Others were dropped for being slower than one that has since proved wrong, so they get their chance again.
    const bool none_failed = std::count_if(field.begin(), field.end(), can_still_win) == before;
    if (winner != nullptr && (none_failed || track.out_of_budget())) return winner->id;
  }
}

}  // namespace ptxtune::supervisor
