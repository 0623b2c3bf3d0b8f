#include "supervisor/device_runner.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "base/log.hpp"
#include "base/signals.hpp"
#include "formats/input_sets.hpp"
#include "formats/serialize.hpp"
#include "supervisor/race_rules.hpp"
#include "supervisor/witness.hpp"

namespace ptxtune::supervisor {
namespace {

/// While the GPU waits for code, does one step that the finals need. False when there is none. A single problem's
/// search wants each verdict at once, so that waits for its last candidates. So does a reference that may be replaced.
bool prepare_finals(std::deque<DeviceRunner>& runners, const Budget& budget) {
  const bool is_ending = !budget.allows_exploring() || std::ranges::all_of(runners, &DeviceRunner::is_ending);
  const bool may_start_early = runners.size() > 1 && !has_unnamed_reference(runners.front().plan());
  if (!(is_ending || may_start_early) || !budget.allows_new_candidate() ||
      std::ranges::all_of(runners, &DeviceRunner::drained))
    return false;
  for (const InputSet inputs : kHarderSets) {
    for (DeviceRunner& runner : runners) {
      if (runner.prepare_ahead(inputs)) return true;
    }
  }
  if (is_ending) std::ranges::for_each(runners, &DeviceRunner::stagger_hopefuls_ahead);
  return false;
}

/// The copies that Probe::kStagger runs.
std::vector<worker::Assemble> staggered_files(const Candidate& candidate, const PlanFolder& folder) {
  std::vector<worker::Assemble> files;
  if (!candidate.stagger) return files;
  for (const auto& [ptx, entries] : entries_by_ptx(candidate)) files.push_back({folder.root() / ptx, entries});
  return files;
}

}  // namespace

std::vector<worker::Assemble> ptx_files(const Candidate& candidate, const PlanFolder& folder) {
  std::vector<worker::Assemble> files;
  for (const Launch* launch : kernels_of(candidate)) {
    if (launch->cubin.empty()) files.push_back({folder.root() / launch->ptx});
  }
  return files;
}

const Candidate* needed_reference(const Plan& plan) {
  const bool needed = has_recorded_reference(plan) || std::ranges::any_of(plan.checks, needs_reference);
  return plan.reference && needed ? &plan.reference->candidate : nullptr;
}

bool cannot_be_reference(const Verdict& verdict) {
  const bool never_started =
      verdict.kernel_launches == 0 && (verdict.status == Status::kOverLimit || verdict.status == Status::kCompileError);
  return never_started || verdict.status == Status::kWrongResult ||
         verdict.cautions.contains(Caution::kFailedAsReference);
}

bool has_unnamed_reference(const Plan& plan) {
  return plain_reference_of(plan) != nullptr ||
         (needed_reference(plan) != nullptr && plan.reference->kind == Reference::Kind::kFirst);
}

DeviceRunner::DeviceRunner(WorkerPool& pool, const Assignment& assignment, std::string other_device)
    : pool_(pool),
      problem_(assignment.problem),
      plan_(assignment.plan),
      folder_(assignment.folder),
      table_(assignment.table),
      other_device_(std::move(other_device)) {
  // A tenth is kept back for the standbys' contexts and the runner's own buffers.
  constexpr std::uint64_t kGrain = std::uint64_t{16} << 20U;
  device_bytes_ = pool.ready().free_bytes / 10 * 9 / kGrain * kGrain;
  pool.set_up({plan_, folder_.root(), device_bytes_, problem_});
}

void work_through_queues(std::deque<DeviceRunner>& runners, WorkerPool& pool, const Budget& budget,
                         const std::function<void(std::size_t)>& measured) {
  constexpr double kRounds = 8;
  const double turn_s = budget.racing_seconds() / kRounds / static_cast<double>(runners.size());
  while (!std::ranges::all_of(runners, &DeviceRunner::drained) && budget.allows_new_candidate()) {
    bool worked = false;
    for (std::size_t problem = 0; problem < runners.size(); ++problem) {
      const Clock::time_point began = Clock::now();
      while (budget.allows_new_candidate() && runners[problem].measure_next()) {
        worked = true;
        if (measured) measured(problem);
        if (seconds_since(began) > turn_s) break;
      }
    }
    if (!worked && !prepare_finals(runners, budget)) pool.idle();
  }
}

bool DeviceRunner::measure_next() {
  CandidateTable::Entry* entry = table_.take(
      [&](const Candidate& candidate) { return !pool_.is_assembling_ahead(ptx_files(candidate, folder_)); });
  if (entry == nullptr) return false;
  try {
    measure(*entry);
  } catch (const ReferenceFailed& reference) {
    table_.give_up(reference.verdict);
  }
  return true;
}

bool DeviceRunner::prepare_ahead(InputSet inputs) {
  if (!reference_ || !other_device_.empty() || prepared_.contains(inputs) || table_.totals().best_ms == 0) return false;
  prepare(inputs, *reference_);
  return prepared_.contains(inputs);
}

void DeviceRunner::stagger_ahead(const Candidate& candidate) {
  if (plan_.checks.empty()) return;
  for (const worker::Assemble& file : staggered_files(candidate, folder_)) pool_.assemble_ahead(file);
}

void DeviceRunner::stagger_leader_ahead() {
  if (const std::optional<Candidate> leader = other_device_.empty() ? table_.leader() : std::nullopt)
    stagger_ahead(*leader);
}

void DeviceRunner::stagger_hopefuls_ahead() {
  // A search's last candidates are slow to assemble, and often its best. By then the other cores are idle.
  constexpr std::size_t kLastFew = 4;
  stagger_leader_ahead();
  if (!other_device_.empty()) return;
  for (const Candidate& candidate : table_.last_waiting(kLastFew)) stagger_ahead(candidate);
}

void DeviceRunner::measure(CandidateTable::Entry& entry) {
  const Clock::time_point start = Clock::now();
  Verdict result;
  try {
    result = run({.candidate = entry.candidate, .cutoff_ms = kContenderFactor * table_.totals().best_ms}).verdict;
  } catch (const Stopped&) {
    if (caught_signal() == 0) table_.abandon(entry, seconds_since(start));
    throw;
  }
  result.device = other_device_;
  log::debug("{} {} in {:.1f} ms {}", config_text(result.dims), name_of(result.status), result.gpu_seconds * 1e3,
             result.detail);
  table_.record(entry, std::move(result),
                checks_are_makeshift_ ? CandidateTable::Reuse::kNever : CandidateTable::Reuse::kByKey);
}

worker::Outcome DeviceRunner::run(worker::Job job) {
  if (!reference_ && needed_reference(plan_) != nullptr) {
    if (std::optional<Verdict> failure = find_reference(job.candidate)) return {std::move(*failure)};
  }
  if (const auto failed = failed_references_.find(job.candidate.id); failed != failed_references_.end())
    return {failed->second};
  if (plain_reference_of(plan_) == nullptr) return send(std::move(job));
  worker::Outcome outcome = send(job);
  name_witness(outcome.verdict, job.candidate, has_unproven_reference() ? reference() : nullptr);
  return outcome;
}

Verdict DeviceRunner::adopt_as_peer(const Candidate& candidate, InputSet inputs) {
  return run({.kind = worker::Job::Kind::kReference, .candidate = candidate, .basis = worker::kPeerBasis.on(inputs)})
      .verdict;
}

worker::Outcome DeviceRunner::run_renewing(const worker::Job& job, const std::vector<worker::Assemble>& files) {
  worker::Outcome outcome = pool_.run(job, files);
  for (std::size_t renewals = 0; !outcome.findings.lost.empty(); ++renewals) {
    const worker::Job renewal{.kind = worker::Job::Kind::kRenew,
                              .candidate = reference_.value(),
                              .basis = {outcome.findings.lost.front()},
                              .problem = problem_};
    const Verdict result = pool_.run(renewal, ptx_files(renewal.candidate, folder_)).verdict;
    if (result.status != Status::kOk || renewals == 2 * kInputSets) {
      throw MachineError("the reference's outputs were lost, and could not be made again: {}",
                         result.status != Status::kOk ? result.detail : "the GPU has no room for them all");
    }
    outcome = pool_.run(job, files);
  }
  return outcome;
}

worker::Outcome DeviceRunner::send(worker::Job job) {
  job.problem = problem_;
  std::vector<worker::Assemble> files = ptx_files(job.candidate, folder_);
  if (job.kind == worker::Job::Kind::kProbe && job.probe == Probe::kStagger)
    std::ranges::copy(staggered_files(job.candidate, folder_), std::back_inserter(files));
  std::optional<worker::Outcome> result;
  std::exception_ptr failure;
  folder_.pinned().read_steadily([&] {
    if (result) pool_.replace_worker();  // It may hold what a file was for a moment.
    try {
      failure = nullptr;
      result = run_renewing(job, files);
    } catch (const Error&) {
      failure = std::current_exception();
    }
    return folder_.files_of(plan_, job.candidate);
  });
  if (failure) std::rethrow_exception(failure);
  const bool is_check = job.kind == worker::Job::Kind::kReference && job.basis.against == worker::Basis::Against::kPlan;
  if (is_check && blames_machine(result.value().verdict)) checks_are_makeshift_ = true;
  return std::move(result).value();
}

void DeviceRunner::keep_code(const Candidate& candidate, const std::filesystem::path& folder) {
  const Verdict result =
      send({.kind = worker::Job::Kind::kKeepCode, .candidate = candidate, .save_folder = folder}).verdict;
  if (result.status != Status::kOk) log::warn("cannot keep the code of {}: {}", candidate.id, result.detail);
}

bool DeviceRunner::prepare(InputSet inputs, const Candidate& candidate) {
  if (!has_inputs(buffers_of(plan_, candidate), inputs) || !establish_reference(candidate)) return false;
  if (const auto known = prepared_.find(inputs); known != prepared_.end()) return known->second;
  bool is_usable = std::ranges::any_of(plan_.checks, [&](const Check& check) {
    const auto* values = std::get_if<ValuesCheck>(&check);
    return values != nullptr && values->other_files.contains(inputs);
  });
  if (reference_) {
    const Verdict result =
        send({.kind = worker::Job::Kind::kReference, .candidate = *reference_, .basis = {inputs}}).verdict;
    if (reference_->unsafe_candidate) pool_.replace_worker();
    log::debug("ran the reference on {} in {:.1f} ms: {} {}", describe(inputs), result.gpu_seconds * 1e3,
               name_of(result.status), result.detail);
    is_usable = result.status == Status::kOk;
  }
  // Where some sums overflow, the others may do so on their way.
  if (is_usable && inputs == InputSet::kBytes) {
    is_usable = std::ranges::none_of(
        send({.kind = worker::Job::Kind::kSurvey, .candidate = candidate, .basis = {inputs}}).findings.surveys,
        [](const worker::Survey& one) { return one.overflowed > 0; });
  }
  return prepared_[inputs] = is_usable;
}

double DeviceRunner::audit_seconds() const {
  constexpr double kOfASmallProblemS = 0.03;
  constexpr double kShareOfReference = 0.6;
  const std::size_t unprepared = harder_sets_ - std::min(prepared_.size(), harder_sets_);
  return plan_.checks.empty()
             ? 0
             : kOfASmallProblemS + reference_s_ * (static_cast<double>(unprepared) + kShareOfReference);
}

bool DeviceRunner::vary_alike(const Candidate& one, const Candidate* other, InputSet inputs) const {
  return ptxtune::vary_alike(plan_, one, other, inputs);
}

bool DeviceRunner::has_unproven_reference() const {
  return plain_reference_of(plan_) != nullptr ? first_failure_.has_value() : has_unnamed_reference(plan_);
}

bool DeviceRunner::establish_reference(const Candidate& wanted) {
  return reference_ || needed_reference(plan_) == nullptr || !find_reference(wanted);
}

std::optional<Verdict> DeviceRunner::replace_reference(const Candidate& reference) {
  reference_.reset();
  next_stand_in_ = 0;
  Verdict result = try_reference(reference);
  return reference_ ? std::nullopt : std::optional(std::move(result));
}

std::optional<Verdict> DeviceRunner::find_reference(const Candidate& wanted) {
  if (!first_failure_) {
    const Candidate& first = *needed_reference(plan_);
    std::optional<Verdict> known = has_unnamed_reference(plan_) ? table_.verdict_of(first.id) : std::nullopt;
    if (!known || !cannot_be_reference(*known)) known = try_reference(first);
    if (!reference_) first_failure_ = std::move(known);
  }
  // In the plan's order, so that every GPU and every resumed run settles on the same one.
  while (!reference_) {
    const std::optional<Candidate> next = table_.next_unfailed(next_stand_in_);
    Verdict result = try_reference(next ? *next : wanted);
    if (!next && !reference_) return result;
  }
  return std::nullopt;
}

Verdict DeviceRunner::try_reference(const Candidate& reference) {
  if (const auto failed = failed_references_.find(reference.id); failed != failed_references_.end())
    return failed->second;
  prepared_.clear();
  ++reference_number_;
  Verdict result = send({.kind = worker::Job::Kind::kReference, .candidate = reference}).verdict;
  log::debug("ran the reference in {:.1f} ms: {}", result.gpu_seconds * 1e3, name_of(result.status));
  result.id = reference.id;
  result.dims = reference.dims;
  if (result.status != Status::kOk) {
    if (!has_unnamed_reference(plan_)) throw ReferenceFailed{std::move(result)};
    result.cautions.insert(Caution::kFailedAsReference);
    failed_references_[reference.id] = result;
  } else {
    reference_ = reference;
    reference_s_ = result.gpu_seconds;
    harder_sets_ = static_cast<std::size_t>(std::ranges::count_if(
        kHarderSets, [&](InputSet inputs) { return has_inputs(buffers_of(plan_, reference), inputs); }));
  }
  if (reference.unsafe_candidate) pool_.replace_worker();
  // The tolerance of a few floats also follows their values on the second inputs.
  const auto is_few = [](const Accuracy& one) { return one.elements <= kFewElements && one.rtol > 0; };
  if (reference_ && std::ranges::any_of(result.accuracy, is_few)) prepare(InputSet::kSecond, reference);
  return result;
}

}  // namespace ptxtune::supervisor
