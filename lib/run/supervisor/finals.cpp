#include "supervisor/finals.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/log.hpp"
#include "formats/serialize.hpp"
#include "protocol/sampling_rules.hpp"
#include "supervisor/race_rules.hpp"

namespace ptxtune::supervisor {
namespace {

/// The samples that `repeats` still allows.
std::size_t room_of(const Verdict& verdict) {
  const std::size_t taken = verdict.times_ms.size() + verdict.selection_times_ms.size();
  return verdict.repeats - std::min<std::size_t>(verdict.repeats, taken);
}

void report_samples(Verdict& verdict, Track::Turn turn, StopReason stop) {
  verdict.selection_times_ms.insert(verdict.selection_times_ms.end(), verdict.times_ms.begin(), verdict.times_ms.end());
  verdict.times_ms = std::move(turn.times_ms);
  verdict.summary = stats::summarize(verdict.times_ms);
  verdict.batch = turn.batch;
  verdict.clocks = turn.clocks;
  verdict.stop_reason = stop;
}

}  // namespace

Finals::Finals(DeviceRunner& runner, CandidateTable& table, Evidence& evidence, Hazards& hazards, const Budget& budget,
               std::string_view objective, const RunOptions& options)
    : runner_(runner),
      table_(table),
      evidence_(evidence),
      hazards_(hazards),
      budget_(budget),
      objective_(objective),
      is_for_winner_only_(options.winner_only) {
  for (CandidateTable::Entry& entry : table.entries()) entries_[entry.candidate.id] = &entry;
  const std::optional<std::string> leader = first_by(kTimeMetric);
  if (!leader) return;
  const Verdict& best = entries_.at(*leader)->verdict;
  const double cutoff_ms = kContenderFactor * best.summary.value().median_ms + event_overhead_ms(best);
  for (const CandidateTable::Entry& entry : table.entries()) {
    const Verdict& verdict = entry.verdict;
    if (can_win(verdict) && verdict.cautions.contains(Caution::kKeepsLines) &&
        verdict.summary.value().min_ms <= cutoff_ms)
      flush_ = Flush::kRead;
  }
}

std::optional<std::string> Finals::run_race(const MeasureSettings& settings, const std::optional<std::string>& only,
                                            RaceLimits limits) {
  if (only) {
    if (entries_.contains(*only)) race({&entries_.at(*only)->verdict}, settings, *this, limits);
    return std::nullopt;
  }
  return race(field(), settings, *this, limits, runner_.plan().start);
}

std::vector<Verdict*> Finals::field() const {
  std::vector<CandidateTable::Entry*> listed;
  for (CandidateTable::Entry& entry : table_.entries()) listed.push_back(&entry);
  std::ranges::stable_sort(listed,
                           [](const auto* a, const auto* b) { return a->candidate.listed < b->candidate.listed; });
  std::vector<Verdict*> verdicts(listed.size());
  std::ranges::transform(listed, verdicts.begin(), [](CandidateTable::Entry* entry) { return &entry->verdict; });
  return verdicts;
}

std::optional<std::string> Finals::first_by(std::string_view metric) const {
  const std::vector<Verdict*> all = field();
  const Verdict* best = first_of_fastest({all.begin(), all.end()}, runner_.plan().start, metric);
  return best != nullptr ? std::optional(best->id) : std::nullopt;
}

std::optional<worker::Outcome> Finals::run_job(const std::string& id, worker::Job job) {
  CandidateTable::Entry& entry = *entries_.at(id);
  job.candidate = entry.candidate;
  job.run_ms = run_ms_of(entry.verdict);
  worker::Outcome outcome = runner_.run(std::move(job));
  entry.verdict.gpu_seconds = std::round((entry.verdict.gpu_seconds + outcome.verdict.gpu_seconds) * 1e6) / 1e6;
  if (outcome.verdict.status == Status::kOk) return outcome;
  table_.revoke(entry, outcome.verdict);
  return std::nullopt;
}

std::optional<Track::Turn> Finals::sample(Verdict& candidate, std::uint32_t samples, std::uint32_t batch) {
  auto outcome =
      run_job(candidate.id, {.kind = worker::Job::Kind::kSample, .samples = samples, .batch = batch, .flush = flush_});
  if (!outcome) return std::nullopt;
  Verdict& result = outcome->verdict;
  // The first turn's samples replace those of the screening, wherever and under whatever conditions that was done.
  if (sampled_.insert(candidate.id).second) {
    candidate.flags.clear();
    candidate.device.clear();
    candidate.flush = flush_;
  }
  for (const std::string& flag : result.flags) worker::add_flag(candidate, flag);
  return Turn{std::move(result.times_ms), result.batch, result.clocks};
}

bool Finals::recheck(Verdict& candidate, bool leader) {
  // Out of time, only the winner is audited, by confirm().
  if (out_of_budget() || (!leader && (candidate.audit || is_for_winner_only_))) return true;
  return audit(*entries_.at(candidate.id), leader ? worker::Effort::kLeader : worker::Effort::kFinalist);
}

void Finals::expect_audit(const Verdict& candidate) {
  constexpr std::size_t kLikelyWinners = 4;
  if (is_for_winner_only_ && ++expected_audits_ > kLikelyWinners) return;
  if (!candidate.audit && !out_of_budget()) runner_.stagger_ahead(entries_.at(candidate.id)->candidate);
}

std::optional<Verdict> Finals::try_memory(const Candidate& candidate, const worker::Findings& signs) {
  if (!signs.changes_variables && !signs.is_slower_afresh) return std::nullopt;
  Verdict result = runner_.adopt_as_peer(candidate, InputSet::kPlanned);
  if (result.status == Status::kOk) result = runner_.adopt_as_peer(candidate, InputSet::kHalved);
  if (result.status == Status::kOk) {
    const worker::Basis halved = worker::kPeerBasis.on(InputSet::kHalved);
    result = runner_.run({.kind = worker::Job::Kind::kRunOn, .candidate = candidate, .basis = halved}).verdict;
    if (result.status != Status::kWrongResult) return std::nullopt;
    result.detail = "it keeps something of its inputs from one run to the next; " + result.detail;
  } else if (signs.changes_variables && signs.is_slower_afresh && !blames_machine(result)) {
    result.detail =
        "it is faster once it has set its variables, and no other inputs could be tried to show that those do not "
        "depend on the inputs. Have an earlier launch set them, or give them under `symbols`";
  } else {
    return std::nullopt;
  }
  result.status = Status::kWrongResult;
  result.cautions.insert(Caution::kOwnFault);
  return result;
}

bool Finals::audit(CandidateTable::Entry& entry, worker::Effort effort) {
  const Clock::time_point start = Clock::now();
  Verdict& verdict = entry.verdict;
  if (verdict.checked) runner_.stagger_ahead(entry.candidate);
  const std::vector<InputSet> inputs = verdict.checked ? evidence_.inputs(entry.candidate) : std::vector<InputSet>{};
  if (runner_.checks_are_makeshift()) verdict.key.clear();
  verdict.audit.reset();
  auto outcome = run_job(verdict.id, {.kind = worker::Job::Kind::kAudit, .effort = effort, .inputs = inputs});
  if (outcome && verdict.checked) {
    std::optional<Verdict> failure = try_memory(entry.candidate, outcome->findings);
    if (!failure) failure = hazards_.probe(entry.candidate, {}, effort, outcome->verdict.audit.value());
    if (failure) table_.revoke(entry, *failure);
  }
  log::debug("audited {} in {:.1f} ms: {} {}", config_text(verdict.dims), seconds_since(start) * 1e3,
             name_of(verdict.status), verdict.detail);
  if (verdict.status != Status::kOk) return false;
  Verdict& result = outcome.value().verdict;
  verdict.trace = std::move(result.trace);
  verdict.accuracy = std::move(result.accuracy);
  verdict.audit = std::move(result.audit);
  verdict.cautions = std::move(result.cautions);
  return true;
}

bool Finals::confirm(const std::string& id, worker::Effort effort) {
  if (!entries_.contains(id)) return true;
  CandidateTable::Entry& entry = *entries_.at(id);
  return entry.verdict.audit || !entry.verdict.checked || !can_win(entry.verdict) || audit(entry, effort);
}

bool Finals::confirm(const std::string& winner) {
  return confirm(winner, out_of_budget() ? worker::Effort::kHurried : worker::Effort::kLeader);
}

bool Finals::confirm_briefly(const std::string& id) { return confirm(id, worker::Effort::kHurried); }

bool Finals::time_beside(const std::string& id, const std::string& winner) {
  constexpr std::size_t kSamples = 8;
  Verdict& verdict = entries_.at(id)->verdict;
  const std::size_t room = room_of(verdict);
  if (id == winner || !missed_final(verdict) || room < std::min(kSamples, verdict.times_ms.size()) || out_of_budget())
    return false;
  std::optional<Turn> turn =
      sample(verdict, static_cast<std::uint32_t>(std::min(kSamples, room)), entries_.at(winner)->verdict.batch);
  if (turn) report_samples(verdict, std::move(*turn), StopReason::kTimeLimit);
  return true;
}

void Finals::time_in_full(const std::string& id) {
  constexpr double kAllowedMs = 50;
  constexpr double kMostSamples = 24;
  if (!entries_.contains(id)) return;
  Verdict& verdict = entries_.at(id)->verdict;
  if (!can_win(verdict) || !missed_final(verdict)) return;
  const double run_ms = run_ms_of(verdict);
  const std::size_t room = room_of(verdict);
  // With so few repeats, its first samples must count too.
  const bool adds = room < kFewestOfAFinalist;
  const bool is_automatic = !adds && verdict.batch > 1 && runner_.plan().measure.batch == 0;
  const std::uint32_t batch =
      is_automatic ? std::max(verdict.batch, worker::auto_batch(run_ms, worker::Precision::kFinal)) : verdict.batch;
  const auto affordable = static_cast<std::size_t>(std::min(kAllowedMs / std::max(run_ms * batch, 1e-6), kMostSamples));
  const double needed_s = kFewestOfAFinalist * run_ms * batch / 1e3;
  if (affordable < kFewestOfAFinalist && needed_s > budget_.racing_seconds()) return;
  const std::size_t wanted = std::max(out_of_budget() ? 0 : affordable, kFewestOfAFinalist);

  std::optional<Turn> turn = Turn{.batch = batch, .clocks = verdict.clocks};
  if (room > 0) turn = sample(verdict, static_cast<std::uint32_t>(std::min(wanted, room)), batch);
  if (!turn) return;
  if (adds) std::ranges::copy(std::exchange(verdict.times_ms, {}), std::back_inserter(turn->times_ms));
  const StopReason stop = stable(turn->times_ms) ? StopReason::kStable
                          : room <= wanted       ? StopReason::kMaxRepeats
                                                 : StopReason::kTimeLimit;
  report_samples(verdict, std::move(*turn), stop);
}

void Finals::audit_runners_up(const std::string& winner) {
  if (is_for_winner_only_) {
    confirm(runner_.plan().start.value_or(winner), worker::Effort::kFinalist);
    return;
  }
  const stats::Summary& best = entries_.at(winner)->verdict.summary.value();
  const stats::Estimate lowest = score(entries_.at(winner)->verdict, objective_).value();
  // Where there are only a handful of candidates, any within this factor of the winner's time is audited too.
  constexpr std::size_t kHandful = 8;
  constexpr double kWithinReach = 4;
  const bool is_handful = table_.entries().size() <= kHandful;
  std::vector<CandidateTable::Entry*> finalists;
  for (CandidateTable::Entry& entry : table_.entries()) {
    const StopReason stop = entry.verdict.stop_reason;
    const bool was_in_final =
        stop == StopReason::kStable || stop == StopReason::kMaxRepeats || stop == StopReason::kTimeLimit;
    if (!can_win(entry.verdict)) continue;
    const stats::Summary& own = *entry.verdict.summary;
    // The start has a finalist's samples, however slow it is.
    const bool is_slow_start =
        entry.verdict.id == runner_.plan().start && own.median_ms > kContenderFactor * best.median_ms;
    const std::optional<stats::Estimate> figure = score(entry.verdict, objective_);
    // Under another objective, a finalist's samples say nothing of how close it came.
    const bool came_close = was_in_final && !is_slow_start && objective_ == kTimeMetric;
    if (came_close || (figure && stats::tied(lowest, *figure)) ||
        (is_handful && own.median_ms < kWithinReach * (best.median_ms + event_overhead_ms(entry.verdict))))
      finalists.push_back(&entry);
  }
  std::ranges::stable_sort(finalists, {},
                           [](const CandidateTable::Entry* entry) { return entry->verdict.summary->median_ms; });
  for (std::size_t i = 0; i < std::min(finalists.size(), kMostFinalists); ++i) expect_audit(finalists[i]->verdict);
  std::size_t passed = 0;
  for (CandidateTable::Entry* entry : finalists) {
    if (passed == kMostFinalists || out_of_budget()) return;
    if (entry->verdict.audit || !entry->verdict.checked || audit(*entry, worker::Effort::kFinalist)) ++passed;
  }
}

bool Finals::save_outputs(const std::string& id, const std::filesystem::path& folder) {
  if (!entries_.contains(id) || !entries_.at(id)->verdict.summary) return false;
  return run_job(id, {.kind = worker::Job::Kind::kRecheck, .save_folder = std::filesystem::absolute(folder)})
      .has_value();
}

}  // namespace ptxtune::supervisor
