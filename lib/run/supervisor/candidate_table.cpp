#include "supervisor/candidate_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace ptxtune::supervisor {
namespace {

/// Fills in what the plan says, and the worker does not.
/// Naming the first configuration as the reference leaves the keys as they were, but ends these allowances.
bool passed_only_among_peers(const Verdict& verdict) {
  return std::ranges::any_of(verdict.cautions, [](Caution one) {
    return one == Caution::kPartialSums || one == Caution::kAtomicOrder || one == Caution::kRandomStream;
  });
}

void label(Verdict& verdict, const Candidate& candidate, std::string key) {
  verdict.id = candidate.id;
  verdict.dims = candidate.dims;
  verdict.unsafe_candidate = candidate.unsafe_candidate;
  verdict.warmup = candidate.warmup;
  verdict.repeats = candidate.repeats;
  verdict.work = candidate.work;
  verdict.key = std::move(key);
}

/// An audit of an earlier release is made again, and settles what that one only warned of.
void forget_lesser_audit(Verdict& verdict) {
  if (verdict.audit && verdict.audit->inputs.empty()) verdict.audit.reset();
  verdict.cautions.erase(Caution::kNegativeInputs);
  verdict.cautions.erase(Caution::kAgreesWithMost);
  std::erase(verdict.flags, kRemembersFlag);
}

}  // namespace

bool dissents(const Verdict& verdict) {
  return verdict.status == Status::kWrongResult && !verdict.unsafe_candidate &&
         !verdict.cautions.contains(Caution::kOwnFault) && !verdict.cautions.contains(Caution::kFailedAsReference);
}

const CandidateTable::Entry* CandidateTable::add(Candidate candidate, std::string key, Use use,
                                                 bool is_reference_named) {
  const std::lock_guard lock(mutex_);
  std::optional<Verdict> earlier = store_.take(key);
  if (earlier && use != Use::kOnlyIfFinished) forget_lesser_audit(*earlier);
  if (use == Use::kMeasureAgain || (earlier && is_reference_named && passed_only_among_peers(*earlier)))
    earlier.reset();
  if (use == Use::kOnlyIfFinished && !earlier) return nullptr;
  const bool may_retake = earlier && use != Use::kOnlyIfFinished;
  const bool was_failed = may_retake && may_be_the_machines(*earlier);
  // Shards' timings only choose the contenders, which are timed again on one GPU.
  const bool was_disturbed = may_retake && can_win(*earlier) && !disturbances(*earlier).empty() && !store_.was_merged();
  const bool resumed = earlier && !was_failed && !was_disturbed;
  bool is_put_off = (was_failed || was_disturbed) && use == Use::kResumeNewFirst;
  if (was_failed) earlier = Verdict{.detail = "the machine failed it in an earlier run: " + earlier->detail};
  if (!earlier) {
    earlier = store_.take_abandoned(key);
    is_put_off = earlier.has_value();
  }
  Entry& entry = entries_.emplace_back(Entry{
      .candidate = std::move(candidate), .verdict = std::move(earlier).value_or(Verdict{}), .is_resumed = resumed});
  label(entry.verdict, entry.candidate, std::move(key));
  ++totals_.candidates;
  if (resumed) {
    ++totals_.resumed;
    count(entry);
  }
  if (resumed || entry.candidate.unsafe_candidate || failed_reference_) {
    announce(entry);
  } else if (is_put_off) {
    announce(entry);
    put_off_.push_back(&entry);
  } else {
    queue_.push_back(&entry);
  }
  return resumed ? nullptr : &entry;
}

void CandidateTable::expect_end() {
  const std::lock_guard lock(mutex_);
  is_ending_ = true;
}

void CandidateTable::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  queue_.insert(queue_.end(), put_off_.begin(), put_off_.end());
  put_off_.clear();
}

CandidateTable::Entry* CandidateTable::take(const std::function<bool(const Candidate&)>& is_ready) {
  constexpr std::size_t kLookAhead = 64;
  const std::lock_guard lock(mutex_);
  const auto end = queue_.begin() + static_cast<std::ptrdiff_t>(std::min(kLookAhead, queue_.size()));
  const auto found = std::find_if(queue_.begin(), end, [&](const Entry* entry) { return is_ready(entry->candidate); });
  if (found == end) return nullptr;
  Entry* entry = *found;
  queue_.erase(found);
  return entry;
}

std::vector<Candidate> CandidateTable::last_waiting(std::size_t few) const {
  const std::lock_guard lock(mutex_);
  std::vector<Candidate> waiting;
  if (!closed_ || queue_.size() > few) return waiting;
  waiting.reserve(queue_.size());
  for (const Entry* entry : queue_) waiting.push_back(entry->candidate);
  return waiting;
}

void CandidateTable::give_up(const Verdict& reference) {
  const std::lock_guard lock(mutex_);
  failed_reference_ = reference;
  queue_.clear();
  put_off_.clear();
  for (Entry& entry : entries_) announce(entry);
}

std::optional<Verdict> CandidateTable::failed_reference() const {
  const std::lock_guard lock(mutex_);
  return failed_reference_;
}

bool CandidateTable::is_ending() const {
  const std::lock_guard lock(mutex_);
  return is_ending_ || closed_;
}

bool CandidateTable::drained() const {
  const std::lock_guard lock(mutex_);
  return failed_reference_ || (closed_ && queue_.empty());
}

void CandidateTable::record(Entry& entry, Verdict result, Reuse reuse) {
  if (result.status != Status::kOk && !result.cause) result.cause = Cause::kKernel;
  if (!result.times_ms.empty()) result.summary = stats::summarize(result.times_ms);
  result.gpu_seconds = std::round(result.gpu_seconds * 1e6) / 1e6;
  const std::lock_guard lock(mutex_);
  label(result, entry.candidate, reuse == Reuse::kByKey ? entry.verdict.key : "");
  if (std::exchange(entry.is_resumed, false)) --totals_.resumed;
  if (entry.verdict.status != Status::kNotRun) --totals_.finished;
  entry.verdict = std::move(result);
  count(entry);
  store_.record(entry.verdict);
  announce(entry);
}

void CandidateTable::announce(Entry& entry) {
  if (!std::exchange(entry.announced, true)) announce_(entry.verdict);
}

void CandidateTable::abandon(Entry& entry, double seconds) {
  const std::lock_guard lock(mutex_);
  entry.verdict.gpu_seconds = std::ceil(seconds * 1e3) / 1e3;
  entry.verdict.detail = fmt::format(
      "still running after {:.1f} s, when the budget ended; the next run tries it last. If it hangs, a --timeout well "
      "below --budget shows that",
      seconds);
}

std::optional<Candidate> CandidateTable::next_unfailed(std::size_t& position) const {
  const std::lock_guard lock(mutex_);
  while (position < entries_.size()) {
    const Entry& entry = entries_[position++];
    const bool unfailed = entry.verdict.status == Status::kOk || entry.verdict.status == Status::kNotRun;
    if (unfailed && !entry.candidate.unsafe_candidate) return entry.candidate;
  }
  return std::nullopt;
}

std::optional<Verdict> CandidateTable::verdict_of(const std::string& id) const {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.candidate.id == id; });
  return found != entries_.end() ? std::optional(found->verdict) : std::nullopt;
}

void CandidateTable::revoke(Entry& entry, const Verdict& failure) {
  const std::lock_guard lock(mutex_);
  Verdict& verdict = entry.verdict;
  verdict.status = failure.status;
  verdict.cause = failure.cause.value_or(Cause::kKernel);
  verdict.clocks.reset();
  verdict.detail = failure.detail;
  if (!failure.accuracy.empty()) verdict.accuracy = failure.accuracy;
  verdict.audit.reset();
  verdict.cautions = failure.cautions;
  if (verdict.summary && failure.status == Status::kWrongResult) verdict.refused_run_ms = verdict.summary->median_ms;
  verdict.times_ms.clear();
  verdict.selection_times_ms.clear();
  verdict.summary.reset();
  verdict.metrics = {};
  verdict.stop_reason = StopReason::kNone;
  totals_.best_ms = 0;
  for (const Entry& other : entries_) {
    if (can_win(other.verdict) && (totals_.best_ms == 0 || other.verdict.summary->median_ms < totals_.best_ms))
      totals_.best_ms = other.verdict.summary->median_ms;
  }
  store_.record(verdict);
}

void CandidateTable::reopen(Entry& entry) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(entry.is_resumed, false)) --totals_.resumed;
  --totals_.finished;
  Verdict fresh;
  label(fresh, entry.candidate, entry.verdict.key);
  entry.verdict = std::move(fresh);
}

std::optional<Candidate> CandidateTable::leader() const {
  const std::lock_guard lock(mutex_);
  return leader_;
}

void CandidateTable::count(const Entry& entry) {
  ++totals_.finished;
  if (dissents(entry.verdict)) ++totals_.dissenting;
  if (!can_win(entry.verdict)) return;
  const double ms = entry.verdict.summary.value().median_ms;
  if (totals_.best_ms > 0 && ms >= totals_.best_ms) return;
  totals_.best_ms = ms;
  if (!entry.is_resumed) leader_ = entry.candidate;
}

void CandidateTable::sync_if_due() {
  const std::lock_guard lock(mutex_);
  store_.sync_if_due();
}

CandidateTable::Totals CandidateTable::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

}  // namespace ptxtune::supervisor
