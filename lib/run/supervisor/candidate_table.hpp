#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/store.hpp"

namespace ptxtune::supervisor {

/// True for a result that is only known to differ from a reference's, which may itself be the wrong one.
bool dissents(const Verdict& verdict);

/// The run's candidates, each with its verdict, and the queue of those still to be measured. Thread-safe.
class CandidateTable {
 public:
  struct Entry {
    Candidate candidate;
    Verdict verdict;
    bool announced = false;
    bool is_resumed = false;  ///< Its verdict is an earlier run's.
  };
  struct Totals {
    std::size_t candidates = 0;
    std::size_t finished = 0;
    std::size_t resumed = 0;
    std::size_t dissenting = 0;  ///< Of the finished, those that were recorded as dissenters.
    double best_ms = 0;          ///< 0 until one is right.
  };
  /// On resuming, what the machine failed or disturbed is measured again. With kResumeNewFirst that waits until all
  /// else is measured, so that runs under a budget get further each time.
  enum class Use { kResume, kResumeNewFirst, kMeasureAgain, kOnlyIfFinished };
  enum class Reuse { kByKey, kNever };

  /// `announce` is called once for each candidate, with its first verdict.
  CandidateTable(Store& store, std::function<void(const Verdict&)> announce)
      : store_(store), announce_(std::move(announce)) {}

  /// The entry if it is to be measured; null when an earlier run's verdict stands, or it is left out.
  const Entry* add(Candidate candidate, std::string key, Use use, bool is_reference_named);
  /// Few more will be added, so idle time may go to the finals.
  void expect_end();
  /// No more will be added. Those that were put off join the queue now, so that they hold up no other.
  void close();

  /// The first safe candidate near the front of the queue that `is_ready`, so that one that is slow to assemble holds
  /// up no other. An entry stays where it is, and is the taker's until it is recorded.
  Entry* take(const std::function<bool(const Candidate&)>& is_ready);
  /// What the queue holds, once the table is closed and that is no more than `few`.
  [[nodiscard]] std::vector<Candidate> last_waiting(std::size_t few) const;
  /// Nothing more is measured, as this verdict of the reference leaves nothing to check against.
  void give_up(const Verdict& reference);
  [[nodiscard]] std::optional<Verdict> failed_reference() const;
  [[nodiscard]] bool is_ending() const;
  /// True when take() will never give another.
  [[nodiscard]] bool drained() const;
  /// Makes a worker's result the entry's verdict, and journals it.
  void record(Entry& entry, Verdict result, Reuse reuse);
  /// Notes that the budget ended after it had run for this long.
  void abandon(Entry& entry, double seconds);
  /// The first candidate from `position` on that is safe and has not failed. Moves `position` past it.
  std::optional<Candidate> next_unfailed(std::size_t& position) const;
  /// Empty when the candidate is not among these.
  [[nodiscard]] std::optional<Verdict> verdict_of(const std::string& id) const;
  /// The fastest that has been measured right in this run.
  [[nodiscard]] std::optional<Candidate> leader() const;
  /// Journals that a candidate has failed after all, or for another reason.
  void revoke(Entry& entry, const Verdict& failure);
  /// Takes back a verdict that rested on another reference. The candidate is `not_run` until it is recorded again.
  void reopen(Entry& entry);
  void sync_if_due();
  [[nodiscard]] Totals totals() const;

  /// For use when no other thread is measuring.
  std::deque<Entry>& entries() { return entries_; }
  /// Likewise. Null where it has none with this ID.
  [[nodiscard]] const Entry* find(const std::string& id) const {
    const auto found = std::ranges::find_if(entries_, [&](const Entry& one) { return one.candidate.id == id; });
    return found != entries_.end() ? &*found : nullptr;
  }

 private:
  void count(const Entry& entry);
  void announce(Entry& entry);

  Store& store_;
  std::function<void(const Verdict&)> announce_;
  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
  std::deque<Entry*> queue_;
  std::vector<Entry*> put_off_;
  bool is_ending_ = false;
  bool closed_ = false;
  std::optional<Verdict> failed_reference_;
  Totals totals_;
  std::optional<Candidate> leader_;
};

}  // namespace ptxtune::supervisor
