#include "gate/meetings.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "gate/evaluator.hpp"

namespace ptxtune::gate {
namespace {

using Itinerary = std::vector<const Arrival*>;
/// For each barrier number, how many of its meetings are surely over.
using History = std::array<std::uint32_t, kBarrierNumbers>;

void learn(History& history, const History& other) {
  for (std::size_t i = 0; i < history.size(); ++i) history[i] = std::max(history[i], other[i]);
}

bool is_same_meeting(const Arrival* a, const Arrival* b) {
  return a->number == b->number && a->count == b->count && a->op->code == b->op->code;
}

class Meetings {
 public:
  Meetings(const std::vector<Arrival>& arrivals, std::uint32_t threads, const ThreadSet& returned)
      : arrivals_(arrivals), threads_(threads), returned_(returned) {
    for (std::uint32_t first = 0; first < threads; first += kWarpSize)
      add_warp(first, std::min(first + kWarpSize, threads));
  }

  std::optional<Trouble> run() {
    for (bool moved = !trouble_ || !trouble_->refuses(); std::exchange(moved, false);) {
      for (Warp& warp : warps_) {
        if (warp.waiting || warp.is_done()) continue;
        if (!arrive(warp)) return trouble_;
        moved = true;
      }
    }
    const auto stuck = std::find_if(warps_.begin(), warps_.end(), [](const Warp& warp) { return warp.waiting; });
    if (stuck != warps_.end()) explain_wait(*stuck->stops[stuck->done]);
    return trouble_;
  }

 private:
  struct Warp {
    ThreadSet threads;
    Itinerary stops;
    std::size_t done = 0;
    bool waiting = false;
    History history{};
    [[nodiscard]] bool is_done() const { return done == stops.size(); }
  };
  struct Barrier {
    std::uint32_t meetings = 0;
    std::uint32_t arrived = 0;
    std::uint32_t expected = 0;
    History history{};
    std::vector<Warp*> waiting;
  };

  void note(Trouble::Kind kind, const Arrival& arrival, const ThreadSet& threads) {
    keep_gravest(trouble_, Trouble{.kind = kind,
                                   .barrier = arrival.op->site,
                                   .branch = arrival.branch,
                                   .threads = threads,
                                   .count = expected_by(arrival)});
  }

  /// Blames the first arrival at this barrier that the absent threads missed; later ones only follow from it.
  void note_absent(const Arrival& arrival, const ThreadSet& absent) {
    const ThreadSet working = absent & ~returned_;
    const ThreadSet& blamed = working.any() ? working : absent;
    const auto first = std::find_if(arrivals_.begin(), arrivals_.end(), [&](const Arrival& other) {
      return other.number == arrival.number && (blamed & ~other.threads).any();
    });
    note(working.any() ? Trouble::Kind::kBypass : Trouble::Kind::kEarlyReturn,
         first != arrivals_.end() ? *first : arrival, blamed);
  }

  [[nodiscard]] std::uint32_t expected_by(const Arrival& arrival) const {
    return arrival.count > 0 ? arrival.count : counted_threads(threads_);
  }

  /// A warp arrives as one, once all its threads have come, so they must all make the same stops.
  void add_warp(std::uint32_t begin, std::uint32_t end) {
    Warp& warp = warps_.emplace_back(Warp{.threads = thread_range(begin, end)});
    const bool is_split = std::any_of(arrivals_.begin(), arrivals_.end(), [&](const Arrival& arrival) {
      const ThreadSet present = arrival.threads & warp.threads;
      return present.any() && present != warp.threads;
    });
    std::vector<Itinerary> lanes(is_split ? end - begin : 1);
    for (std::uint32_t lane = 0; lane < lanes.size(); ++lane) {
      for (const Arrival& arrival : arrivals_) {
        if (arrival.threads[begin + lane]) lanes[lane].push_back(&arrival);
      }
      if (lanes[lane].size() > warp.stops.size()) warp.stops = lanes[lane];
    }
    ThreadSet absent;
    for (std::uint32_t lane = 0; lane < lanes.size(); ++lane) {
      const Itinerary& own = lanes[lane];
      const auto differs = std::mismatch(own.begin(), own.end(), warp.stops.begin(), is_same_meeting).first;
      if (differs != own.end()) note(Trouble::Kind::kDeadlock, **differs, (*differs)->threads);
      absent[begin + lane] = own.size() < warp.stops.size();
    }
    if (absent.any()) note_absent(*warp.stops.back(), absent);
  }

  /// False when nothing can be said of what follows.
  bool arrive(Warp& warp) {
    const Arrival& arrival = *warp.stops[warp.done];
    Barrier& barrier = barriers_[arrival.number];
    const bool counts_differ = barrier.arrived > 0 && barrier.expected != expected_by(arrival);
    // Unless this warp knows that the last meeting here is over, it might have joined that one instead.
    if (counts_differ || warp.history[arrival.number] < barrier.meetings)
      note(Trouble::Kind::kRace, arrival, warp.threads);
    if (counts_differ) return false;
    barrier.expected = expected_by(arrival);
    barrier.arrived += kWarpSize;
    learn(barrier.history, warp.history);
    if (arrival.op->code == Code::kArrive) {
      ++warp.done;
    } else {
      warp.waiting = true;
      barrier.waiting.push_back(&warp);
    }
    if (barrier.arrived == barrier.expected) release(arrival.number);
    return true;
  }

  void release(std::uint32_t number) {
    Barrier& barrier = barriers_[number];
    barrier.history[number] = ++barrier.meetings;
    for (Warp* warp : barrier.waiting) {
      learn(warp->history, barrier.history);
      warp->waiting = false;
      ++warp->done;
    }
    barrier = {.meetings = barrier.meetings};
  }

  void explain_wait(const Arrival& arrival) {
    ThreadSet finished;
    ThreadSet waiting;
    for (const Warp& warp : warps_) {
      if (warp.is_done()) finished |= warp.threads;
      if (warp.waiting && warp.stops[warp.done]->number == arrival.number) waiting |= warp.threads;
    }
    if (arrival.count == 0 && finished.any()) {
      note_absent(arrival, finished);
    } else if ((finished & returned_).any()) {
      note_absent(arrival, finished & returned_);
    } else {
      note(Trouble::Kind::kDeadlock, arrival, waiting);
    }
  }

  const std::vector<Arrival>& arrivals_;
  std::uint32_t threads_;
  ThreadSet returned_;
  std::vector<Warp> warps_;
  std::array<Barrier, kBarrierNumbers> barriers_;
  std::optional<Trouble> trouble_;
};

}  // namespace

std::optional<Trouble> check_meetings(const std::vector<Arrival>& arrivals, std::uint32_t threads,
                                      const ThreadSet& returned) {
  const ThreadSet all = thread_range(0, threads);
  const bool all_plain = std::all_of(arrivals.begin(), arrivals.end(), [&](const Arrival& arrival) {
    return arrival.count == 0 && arrival.threads == all;
  });
  return all_plain ? std::nullopt : Meetings(arrivals, threads, returned).run();
}

}  // namespace ptxtune::gate
