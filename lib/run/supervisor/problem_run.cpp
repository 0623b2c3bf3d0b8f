#include "supervisor/problem_run.hpp"

#include <algorithm>
#include <utility>

#include "base/log.hpp"
#include "formats/serialize.hpp"
#include "supervisor/disturbances.hpp"
#include "supervisor/election.hpp"
#include "supervisor/file_header.hpp"
#include "supervisor/panel.hpp"
#include "supervisor/summary.hpp"
#include "supervisor/witness.hpp"

namespace ptxtune::supervisor {

ProblemRun::ProblemRun(PlanSource& source, const RunFiles& files, ProblemValues swept, const Shared& shared)
    : source_(source),
      output_(files.verdicts(source.problem())),
      has_folder_of_its_own_(files.verdicts_folder().has_value()),
      swept_(std::move(swept)),
      with_(shared),
      verdicts_(source.header()),
      store_(output_, verdicts_, shared.options.fresh),
      table_(store_, [&source](const Verdict& verdict) { source.tell(verdict); }),
      budget_(shared.time.budget()) {}

void ProblemRun::begin(const DeviceInfo& device) {
  admit_device(verdicts_, device);
  store_.begin(verdicts_);
}

void ProblemRun::attend() {
  source_.admit(table_, with_.assembly_queue, verdicts_.device);
  table_.sync_if_due();
}

void ProblemRun::check_only(const std::string& id) {
  store_.require_others_kept(id);
  if (const std::size_t left_out = source_.arrived() - table_.totals().candidates; left_out > 0) {
    verdicts_.notes.push_back(fmt::format("--only left {} of the plan's candidates without a verdict", left_out));
  }
}

void ProblemRun::note(std::string text) { add_note(verdicts_, std::move(text)); }

void ProblemRun::note_error(const std::string& why) {
  log::write(log::Level::kError, about_problem(swept_, why));
  verdicts_.notes.push_back(why);
}

template <typename Step>
void ProblemRun::unless_given_up(const Step& step) {
  try {
    if (finals_ && !table_.failed_reference()) step(*finals_);
  } catch (const ReferenceFailed& reference) {
    table_.give_up(reference.verdict);
  }
}

void ProblemRun::review_reference(DeviceRunner& runner) {
  const CandidateTable::Totals all = table_.totals();
  if (all.dissenting < next_review_ || 2 * all.dissenting <= all.finished || !runner.has_unproven_reference()) return;
  next_review_ = 4 * all.dissenting;
  Evidence evidence(runner, table_);
  Hazards hazards(runner, table_);
  if (auto note = hold_election(runner, table_, evidence, hazards, with_.time.budget()).note)
    election_note_ = std::move(note);
}

void ProblemRun::choose_winner(DeviceRunner& runner, double share) {
  runner_ = &runner;
  source_.put_in_order(table_);
  budget_ = with_.time.budget().with_racing_share(share);
  retake_other_clocks();
  finals_.emplace(runner, table_, evidence_.emplace(runner, table_), hazards_.emplace(runner, table_), budget_,
                  verdicts_.objective, with_.options);
  if (verdicts_.objective == kEnergyMetric) energy_.emplace(*finals_, verdicts_.start, with_.energy_s);
  const std::optional<std::string> standing = store_.standing_winner();
  if (const std::optional<Verdict> held = table_.verdict_of(standing.value_or("")); held && held->audit) {
    settled_for_ = electorate();
  } else {
    runner.stagger_leader_ahead();
  }
  settle_winner();
  time_start();
}

void ProblemRun::time_start() {
  const std::optional<std::string>& start = verdicts_.start;
  if (!start || !winner_ || with_.options.only) return;
  unless_given_up([&](Finals& finals) { with_.time.past_budget([&] { finals.time_in_full(*start); }); });
  if (settled_for_ != electorate()) settle_winner();
}

std::vector<std::string> ProblemRun::electorate() {
  const std::vector<CandidateTable::Entry*> voters = voters_of(table_);
  std::vector<std::string> marks;
  // Without dissent, one that falls for a fault of its own changes nothing.
  if (!has_unnamed_reference(source_.plan()) || std::ranges::all_of(voters, can_win, &CandidateTable::Entry::verdict))
    return marks;
  for (const CandidateTable::Entry* entry : voters)
    marks.push_back(entry->verdict.id + std::string(name_of(entry->verdict.status)));
  return marks;
}

void ProblemRun::settle_doubts() {
  if (source_.plan().checks.empty()) {
    settled_for_ = electorate();
    return;
  }
  ElectionResult result = hold_election(*runner_, table_, evidence_.value(), hazards_.value(), with_.time.budget());
  if (result.note) election_note_ = std::move(result.note);
  verdicts_.doubt = result.doubt ? result.doubt : evidence_->doubt_of_blank();
  if (plain_reference_of(source_.plan()) != nullptr) corroborate(table_);
  settled_for_ = electorate();
}

void ProblemRun::settle_winner() {
  // Each further election follows the fall of a voter. Only verdicts that are taken back could make that go round.
  const std::size_t most_elections = 2 * table_.entries().size() + 2;
  unless_given_up([&](Finals& /*finals*/) {
    for (std::size_t elections = 0;;) {
      if (settled_for_ != electorate() && elections++ < most_elections)
        with_.time.past_budget([&] { settle_doubts(); });
      const std::optional<Verdict> held = table_.verdict_of(winner_.value_or(""));
      if (verdicts_.doubt || !held || !can_win(*held) || !held->audit) winner_.reset();
      if (verdicts_.doubt) return;
      if (!winner_) {
        with_.time.within_budget([&] { race_for_winner(); });
        if (energy_) with_.time.past_budget([&] { race_for_energy(); });
      }
      if (confirm_winner() && (settled_for_ == electorate() || elections >= most_elections)) return;
    }
  });
}

/// A resumed run is one run, and its times must compare.
void ProblemRun::retake_other_clocks() {
  if (store_.was_merged() || with_.options.only || table_.failed_reference()) return;
  with_.time.within_budget([&] {
    try {
      for (CandidateTable::Entry* entry : resumed_at_other_clocks(table_)) {
        if (budget_.allows_new_candidate()) runner_->measure(*entry);
      }
    } catch (const ReferenceFailed& reference) {
      table_.give_up(reference.verdict);
    }
  });
}

/// Under fixed stopping, whether the times that were taken one after another can be ranked as they are.
bool ProblemRun::were_timed_alike() {
  const bool one_device = !store_.was_merged() && std::ranges::all_of(table_.entries(), [](const auto& entry) {
    return entry.verdict.device.empty();
  });
  const bool has_rivals =
      std::ranges::count_if(table_.entries(), [](const auto& entry) { return can_win(entry.verdict); }) > 1;
  const bool is_steady = with_.pool.drift() <= 1 + stats::kTieFraction && !clocks_moved(table_);
  return one_device && (!has_rivals || (is_steady && !finals_.value().flushes_by_reading()));
}

void ProblemRun::race_for_winner() {
  winner_ = store_.standing_winner();
  if (winner_) return;
  if (verdicts_.settings.stopping == Stopping::kFixed && were_timed_alike()) return;
  with_.pool.settle();
  RaceLimits limits = RaceLimits::within(budget_.racing_seconds());
  limits.drift = with_.pool.drift();
  winner_ = finals_.value().run_race(verdicts_.settings, with_.options.only, limits);
}

/// It keeps to its own time, which the budget has set aside.
void ProblemRun::race_for_energy() {
  const bool stands = store_.standing_winner().has_value();
  if (stands && energy_.value().left_out() == 0) return;
  winner_.reset();
  with_.pool.settle();
  energy_.value().run_race(with_.options.only, stands);
}

/// Where no race has named a winner, the fastest is it. False when it fell in its audit, and another must be chosen.
bool ProblemRun::confirm_winner() {
  if (!winner_) winner_ = finals_.value().fastest();
  const std::optional<std::string> id = with_.options.only ? with_.options.only : winner_;
  bool stands = true;
  with_.time.past_budget([&] { stands = !id || finals_.value().confirm(*id); });
  if (!stands) winner_.reset();
  return stands;
}

LossById ProblemRun::losses() {
  if (table_.failed_reference()) return {};
  std::vector<const Verdict*> candidates;
  for (const CandidateTable::Entry& entry : table_.entries()) candidates.push_back(&entry.verdict);
  LossById losses = losses_of(candidates, winner_, verdicts_.objective);
  if (energy_ && winner_) energy_->add_guesses(losses, *winner_);
  return losses;
}

bool ProblemRun::vouch_for(const std::string& id) {
  budget_ = with_.time.budget();
  const LossById before = losses();
  unless_given_up([&](Finals& finals) {
    with_.time.within_budget([&] { finals.time_beside(id, winner_.value()); });
    with_.time.past_budget([&] {
      if (finals.confirm(id) && energy_) energy_->measure(id);
    });
  });
  if (settled_for_ != electorate()) settle_winner();
  return losses() != before;
}

bool ProblemRun::audit_runners_up(double share) {
  if (with_.options.only || !winner_) return false;
  budget_ = with_.time.budget().with_racing_share(share);
  const LossById before = losses();
  unless_given_up([&](Finals& finals) { with_.time.within_budget([&] { finals.audit_runners_up(*winner_); }); });
  if (settled_for_ != electorate()) settle_winner();
  return losses() != before;
}

bool ProblemRun::audit_start() {
  const LossById before = losses();
  unless_given_up(
      [&](Finals& finals) { with_.time.past_budget([&] { finals.confirm_briefly(verdicts_.start.value()); }); });
  if (settled_for_ != electorate()) settle_winner();
  return losses() != before;
}

void ProblemRun::keep_answers() {
  verdicts_.answers = store_.standing_answers();
  const CandidateTable::Entry* winner = winner_ ? table_.find(*winner_) : nullptr;
  // An order from atomics is another in each run, which `diff` would take for a changed answer.
  const bool is_disordered = std::ranges::any_of(table_.entries(), [](const CandidateTable::Entry& entry) {
    return entry.verdict.cautions.contains(Caution::kAtomicOrder);
  });
  if (is_disordered || !verdicts_.answers.empty() || source_.plan().checks.empty() || winner == nullptr) return;
  unless_given_up([&, &candidate = winner->candidate](Finals& /*finals*/) {
    with_.time.past_budget([&] {
      verdicts_.answers = runner_->run({.kind = worker::Job::Kind::kSketch, .candidate = candidate}).findings.answers;
    });
  });
}

bool ProblemRun::resume_services() {
  verdicts_.services = store_.earlier_services();
  return store_.standing_winner().has_value();
}

void ProblemRun::save_outputs(const std::filesystem::path& folder) {
  const std::optional<std::string>& only = with_.options.only;
  unless_given_up([&](Finals& finals) {
    with_.time.past_budget([&] {
      for (auto id = only ? only : winner_; id; id = winner_ = finals.fastest()) {
        if ((finals.confirm(*id) && finals.save_outputs(*id, folder)) || only) break;
      }
    });
  });
}

void ProblemRun::keep_code(const std::set<std::string>& members, std::set<std::string>& kept) {
  const std::filesystem::path folder = code_folder();
  // Verdicts that stand alone, away from their plan, get no folder beside them.
  std::error_code unreadable;
  if (!has_folder_of_its_own_ && !std::filesystem::equivalent(folder, source_.folder().root(), unreadable)) return;
  if (runner_ == nullptr || !winner_ || with_.options.shard) return;
  for (const auto& [candidate, verdict, announced, is_resumed] : table_.entries()) {
    const bool may_ship =
        verdict.id == winner_ || verdict.id == verdicts_.start || members.contains(verdict.id) || verdict.audit;
    if (!may_ship || !can_win(verdict) || verdict.code == Code::kCubin) continue;
    const std::size_t before = kept.size();
    for (const Launch& launch : candidate.launches) kept.insert(launch.ptx);
    if (kept.size() == before) continue;
    with_.time.past_budget([&, &wanted = candidate] { runner_->keep_code(wanted, folder); });
  }
}

std::set<std::string> ProblemRun::ptx_fingerprints() {
  std::set<std::string> all;
  for (const CandidateTable::Entry& entry : table_.entries()) {
    for (const auto& [ptx, entries] : entries_by_ptx(entry.candidate)) all.insert(source_.folder().fingerprint(ptx));
  }
  return all;
}

void ProblemRun::run_bare(const std::string& id) {
  const CandidateTable::Entry* entry = table_.find(id);
  if (entry == nullptr || entry->verdict.status == Status::kTimeout || entry->verdict.status == Status::kFault) return;
  unless_given_up([&, &candidate = entry->candidate](Finals& /*finals*/) {
    with_.time.within_budget([&] { runner_->run({.kind = worker::Job::Kind::kRunBare, .candidate = candidate}); });
  });
}

void ProblemRun::measure_unsafe(bool& spoilt) {
  unless_given_up([&](Finals& /*finals*/) {
    note_reference();
    for (CandidateTable::Entry& entry : table_.entries()) {
      if (!entry.candidate.unsafe_candidate || entry.verdict.status != Status::kNotRun) continue;
      if (!with_.time.budget().allows_racing()) break;
      if (std::exchange(spoilt, true)) with_.pool.replace_worker();
      runner_->measure(entry);
    }
  });
}

std::string ProblemRun::read_counters(const std::optional<std::string>& member) {
  const std::optional<std::string>& only = with_.options.only;
  const std::set wanted = only ? std::set{only} : std::set{winner_, member, winner_ ? verdicts_.start : std::nullopt};
  std::string obstacle;
  unless_given_up([&](Finals& /*finals*/) {
    for (auto& [candidate, verdict, announced, is_resumed] : table_.entries()) {
      if (!wanted.contains(verdict.id) || !can_win(verdict) || metric_of(verdict, counters::kLimit)) continue;
      const worker::Outcome outcome = runner_->run({.kind = worker::Job::Kind::kCount,
                                                    .candidate = candidate,
                                                    .run_ms = run_ms_of(verdict),
                                                    .flush = verdict.flush});
      for (const auto& [name, value] : outcome.findings.counters) verdict.metrics.set(name, value);
      obstacle = outcome.verdict.status == Status::kOk
                     ? outcome.findings.obstacle
                     : fmt::format("under the profiler, {}. Try Nsight Compute with --only", outcome.verdict.detail);
      if (!obstacle.empty()) return with_.pool.replace_worker();
    }
  });
  return obstacle;
}

void ProblemRun::note_energy() {
  if (!energy_ || table_.failed_reference()) return;
  if (const std::string& obstacle = energy_->obstacle(); !obstacle.empty() && winner_) {
    note("no further energy figure could be taken: " + obstacle);
  } else if (!obstacle.empty()) {
    note_error("no energy figure, and so no winner: " + obstacle);
  } else if (const std::size_t count = winner_ && !with_.options.only ? energy_->left_out() : 0; count > 0) {
    note(
        fmt::format("{} slower candidates might take less energy, but there was no time to measure them; the same "
                    "command goes on with them",
                    count));
  }
}

void ProblemRun::note_reference() {
  if (runner_->replaced_reference()) stand_in_ = runner_->reference()->id;
  const std::optional<Verdict>& failure = runner_->first_failure();
  if (!failure) return;
  if (runner_->reference() != nullptr) {
    if (plain_reference_of(source_.plan()) != nullptr) note(plain_failure_text(*failure));
    return;
  }
  const std::string why = fmt::format("no configuration can be the reference; the first{} failed with {}: {}",
                                      failure->dims.empty() ? "" : ", " + config_text(failure->dims) + ",",
                                      name_of(failure->status), failure->detail);
  note_error(why);
}

void ProblemRun::give_up_without_reference(const Verdict& reference) {
  const std::string why = fmt::format("the reference {} failed with {}: {}", config_text(reference.dims),
                                      name_of(reference.status), reference.detail);
  note_error(why);
  for (CandidateTable::Entry& entry : table_.entries()) {
    if (entry.verdict.status != Status::kNotRun) continue;
    const bool itself = entry.candidate.id == reference.id;
    if (itself) entry.verdict.status = reference.status;
    if (itself) entry.verdict.cause = reference.cause.value_or(Cause::kKernel);
    entry.verdict.detail = itself ? reference.detail : "there is no reference result to check it against";
  }
}

Verdicts ProblemRun::write() {
  const bool is_settled = settled_for_ == electorate();
  const std::optional<Verdict> failed = table_.failed_reference();
  if (failed) give_up_without_reference(*failed);
  note_energy();
  source_.add_final_fields(verdicts_);
  source_.put_in_order(table_);
  const bool has_plain_reference = plain_reference_of(source_.plan()) != nullptr;
  if (has_plain_reference) corroborate(table_);
  std::vector<Verdict>& all = verdicts_.candidates;
  for (CandidateTable::Entry& entry : table_.entries()) all.push_back(std::move(entry.verdict));
  table_.entries().clear();
  std::stable_partition(all.begin(), all.end(), [](const Verdict& one) { return !one.unsafe_candidate; });
  const Verdict* reference = verdicts_.reference ? find_verdict(verdicts_, *verdicts_.reference) : nullptr;
  if (has_plain_reference) {
    describe_witnesses(verdicts_, stand_in_);
  } else if (stand_in_ || (!failed && reference != nullptr && cannot_be_reference(*reference))) {
    name_stand_in_reference(verdicts_, stand_in_);
  }
  const bool all_run = std::ranges::none_of(all, [](const Verdict& one) { return one.status == Status::kNotRun; });
  verdicts_.complete = all_run && source_.whole() && !with_.time.was_cut_short() && !failed;
  verdicts_.budget_exhausted = !verdicts_.complete && with_.options.budget_s && caught_signal() == 0 && !failed;
  const Verdict* winner = winner_ ? find_verdict(verdicts_, *winner_) : nullptr;
  std::vector<const Verdict*> field;
  field.reserve(all.size());
  for (const Verdict& one : all) field.push_back(&one);
  if (winner == nullptr || !score(*winner, verdicts_.objective))
    winner = first_of_fastest(field, verdicts_.start, verdicts_.objective);
  if (!failed && winner != nullptr) rank(verdicts_, winner->id);
  for (Verdict& one : all) {
    one.cautions.erase(Caution::kUnaudited);
    if (one.id != verdicts_.best) continue;
    if (!is_settled) one.audit.reset();
    flag_if_unaudited(one);
    if (one.audit) std::ranges::for_each(one.audit->shared_hazards, warn_once);
  }
  if (election_note_ && !verdicts_.doubt) verdicts_.notes.push_back(*election_note_);
  if (const auto& doubt = verdicts_.doubt)
    log::write(log::Level::kError, about_problem(swept_, "no winner: " + doubt->detail));
  note_disturbances(verdicts_);
  store_.finish(verdicts_);
  return std::move(verdicts_);
}

}  // namespace ptxtune::supervisor
