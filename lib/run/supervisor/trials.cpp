#include "supervisor/trials.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "formats/serialize.hpp"
#include "supervisor/panel.hpp"

namespace ptxtune::supervisor {
namespace {

constexpr int kMostCrashes = 4;
constexpr std::size_t kMostWitnesses = 3;
constexpr std::size_t kMostFailuresKept = 8;

/// The inputs are made on the host, and a trial needs them about three times on the device.
bool fits_a_trial(const std::vector<Buffer>& buffers, std::uint64_t device_bytes) {
  double bytes = 0;
  for (const Buffer& buffer : buffers) {
    const auto* len = std::get_if<std::int64_t>(&buffer.len);
    if (len != nullptr) bytes += static_cast<double>(*len) * static_cast<double>(size_of(buffer.type));
  }
  return 4 * bytes < static_cast<double>(device_bytes);
}

}  // namespace

std::optional<Portable> Trials::portable(const std::vector<TunedProblem>& problems, const formulas::Formulas& formulas,
                                         const std::string& id) {
  std::optional<Portable> found;
  for (const TunedProblem& problem : problems) {
    const CandidateTable::Entry* entry = problem.table.find(id);
    if (entry == nullptr || !can_win(entry->verdict)) continue;
    const std::vector<const Launch*> code =
        launches_from(formulas.run.launches, entry->candidate, problem.plan().problem);
    if (!found) found = Portable{&problem, &entry->candidate, &formulas.run.launches, code};
    for (std::size_t at = 0; at < code.size(); ++at) {
      if (found->code[at] == nullptr) found->code[at] = code[at];
    }
  }
  return found;
}

Trials::Trials(const std::vector<TunedProblem>& problems, const formulas::Formulas& formulas,
               std::deque<Probed>& kernels)
    : problems_(problems), formulas_(formulas), kernels_(kernels), runner_(problems.front().runner) {
  const TunedProblem& first = problems.front();
  if (const Candidate* reference = needed_reference(first.plan());
      reference != nullptr && !has_unnamed_reference(first.plan())) {
    const bool is_kernel = first.plan().reference.value().kind == Reference::Kind::kKernel;
    const std::vector<formulas::Launch>& launches = is_kernel ? formulas.reference : formulas.run.launches;
    named_ = Portable{&first, reference, &launches, launches_from(launches, *reference, first.plan().problem)};
  }
  std::vector<CandidateTable::Entry*> right = voters_of(first.table);
  std::erase_if(right, [](const CandidateTable::Entry* entry) { return !can_win(entry->verdict); });
  const Panel panel = panel_of(std::move(right), kernels.front().candidate->dims);
  if (const auto start = std::ranges::find(kernels, true, &Probed::is_start); start != kernels.end())
    start_ = witnesses_.emplace_back(*start).candidate->id;
  for (std::size_t at = 0; at < std::min(panel.covering, kMostWitnesses); ++at)
    witnesses_.push_back(portable(problems, formulas, panel.members[at]->candidate.id).value());
}

std::optional<Candidate> Trials::moved(const Portable& kernel, const ProblemValues& problem) const {
  std::optional<Candidate> there =
      candidate_at({kernel.planned->plan(), formulas_}, *kernel.candidate, *kernel.launches, kernel.code, problem);
  return there && fits_a_trial(there->buffers, runner_.device_bytes()) ? there : std::nullopt;
}

Trials::Finding Trials::finding_of(const Verdict& verdict) {
  if (verdict.status == Status::kOk) return {Result::kPassed};
  const bool never_ran = verdict.status == Status::kOverLimit || verdict.status == Status::kLaunchError;
  const int crashes = verdict.status == Status::kTimeout ? kMostCrashes : verdict.status == Status::kFault ? 1 : 0;
  return {never_ran ? Result::kUnfit : Result::kFailed, verdict.detail, crashes, dissents(verdict)};
}

void Trials::count(Service& service, const Finding& finding, const std::string& where) {
  if (finding.result == Result::kPassed) ++service.passed;
  if (finding.result == Result::kFailed && service.failures.size() < kMostFailuresKept)
    service.failures.push_back(fmt::format("{}: {}", where, finding.detail));
}

Trials::Finding Trials::run(const Candidate& candidate, const Alignments& alignment, worker::Placing placing) {
  return finding_of(runner_
                        .run({.kind = worker::Job::Kind::kTrial,
                              .candidate = candidate,
                              .basis = worker::kPeerBasis,
                              .alignment = alignment,
                              .placing = placing})
                        .verdict);
}

bool Trials::adopt(const Portable& kernel, const ProblemValues& problem) {
  const std::optional<Candidate> there = moved(kernel, problem);
  int& crashes = crashes_of_others_[kernel.candidate->id];
  if (!there || failed_as_reference_.contains({there->id, problem})) return false;
  if (&kernel == (named_ ? &*named_ : nullptr) && crashes >= 2 * kMostCrashes) return false;
  Finding finding = finding_of(runner_.adopt_as_peer(*there, InputSet::kPlanned));
  if (finding.result == Result::kPassed) finding = run(*there, {}, worker::Placing::kAsMeasured);
  if (finding.result == Result::kPassed) return true;
  crashes += finding.crashes;
  finding.is_disagreement = false;
  failed_as_reference_[{there->id, problem}] = std::move(finding);
  return false;
}

Trials::Authority Trials::establish(const Probed& asker, const ProblemValues& problem) {
  const std::vector<ExpectedAt>& answers = problems_.front().plan().probes.expected;
  if (const auto answer = std::ranges::find(answers, problem, &ExpectedAt::problem); answer != answers.end()) {
    const worker::Job job{.kind = worker::Job::Kind::kExpect,
                          .candidate = moved(asker, problem).value(),
                          .basis = worker::kPeerBasis,
                          .files = answer->files};
    if (runner_.run(job).verdict.status == Status::kOk) return Authority::kTrusted;
  }
  if (named_ && adopt(*named_, problem))
    return named_->launches == &formulas_.reference ? Authority::kTrusted : Authority::kNamed;
  const auto start = std::ranges::find(kernels_, true, &Probed::is_start);
  if (start != kernels_.end() && start->crashes < kMostCrashes && adopt(*start, problem)) return Authority::kStart;
  return adopt(asker, problem) ? Authority::kPeer : Authority::kNone;
}

Trials::Finding Trials::try_kernel(Probed& kernel, const Candidate& candidate, const ProblemValues& problem) {
  if (const auto known = failed_as_reference_.find({candidate.id, problem}); known != failed_as_reference_.end()) {
    kernel.crashes += known->second.crashes;
    return known->second;
  }
  Finding finding = run(candidate, kernel.service.alignment, kernel.placing);
  kernel.crashes += finding.crashes;
  // A tail that no configuration writes would pass as the zeros that it starts with.
  const std::vector<Buffer> at_home = buffers_of(kernel.home->plan(), *kernel.candidate);
  const auto has_grown = [&](const Buffer& buffer) {
    const auto before = std::ranges::find(at_home, buffer.name, &Buffer::name);
    return is_cleared_output(buffer) && before != at_home.end() && before->len != buffer.len;
  };
  if (finding.result != Result::kPassed || !kernel.service.partly_written.empty() ||
      std::ranges::none_of(candidate.buffers, has_grown))
    return finding;
  for (const std::string& name : partly_written(problems_.front(), candidate)) {
    if (has_grown(*std::ranges::find(candidate.buffers, name, &Buffer::name)))
      return {Result::kFailed, fmt::format("it leaves a part of buffer '{}' unwritten", name)};
  }
  return finding;
}

void Trials::try_together(const std::vector<Probed*>& kernels, const ProblemValues& problem) {
  const Clock::time_point began = Clock::now();
  const Authority authority = establish(*kernels.front(), problem);
  std::vector<const Portable*> dissenters;
  const auto has_a_say = [&](const Portable& one) {
    return authority == Authority::kPeer || (authority == Authority::kNamed && one.candidate->id == start_);
  };
  std::vector<Finding*> made;
  for (Probed* kernel : kernels) {
    const std::optional<Candidate> there = moved(*kernel, problem);
    if (!there || (authority == Authority::kNone && kernel != kernels.front())) continue;
    made.push_back(&(findings_[{there->id, problem}] = try_kernel(*kernel, *there, problem)));
    kernel->has_failed |= made.back()->result == Result::kFailed;
    if (made.back()->is_disagreement && has_a_say(*kernel)) dissenters.push_back(kernel);
  }
  for (const Portable& witness : witnesses_) {
    const bool was_tried =
        std::ranges::any_of(kernels, [&](const Probed* one) { return one->candidate->id == witness.candidate->id; });
    const std::optional<Candidate> there = has_a_say(witness) && !was_tried ? moved(witness, problem) : std::nullopt;
    int& crashes = crashes_of_others_[witness.candidate->id];
    if (!there || crashes >= kMostCrashes || failed_as_reference_.contains({there->id, problem})) continue;
    const Finding finding = run(*there, {}, worker::Placing::kAsMeasured);
    crashes += finding.crashes;
    if (finding.is_disagreement) dissenters.push_back(&witness);
  }
  // One that leaves outputs unwritten, or uses what lies outside its buffers, casts no doubt on the others.
  const auto sound = std::ranges::find_if(dissenters, [&](const Portable* one) { return adopt(*one, problem); });
  for (Finding* finding : sound != dissenters.end() ? made : std::vector<Finding*>{}) {
    if (finding->result != Result::kPassed) continue;
    *finding = {Result::kFailed, fmt::format("{} gives other outputs, and no reference kernel shows which are right",
                                             config_text((*sound)->candidate->dims))};
  }
  log::debug("probed {} kernels at {} in {:.1f} ms: {}", made.size(), config_text(problem), seconds_since(began) * 1e3,
             made.front()->detail);
}

Trials::Result Trials::at(Probed& kernel, const ProblemValues& values, const std::vector<Probed*>& others) {
  ProblemValues problem;
  try {
    problem = moved_to(kernel.home->plan().problem, values, formulas_);
  } catch (const InputError&) {
    return Result::kUnfit;
  }
  const std::string& id = kernel.candidate->id;
  if (!findings_.contains({id, problem})) {
    if (!moved(kernel, problem)) return Result::kUnfit;
    if (kernel.crashes >= kMostCrashes) return Result::kFailed;
    std::vector<Probed*> together{&kernel};
    std::ranges::copy_if(others, std::back_inserter(together), [&](const Probed* other) {
      return other != &kernel && other->home == kernel.home && !other->has_failed &&
             !findings_.contains({other->candidate->id, problem});
    });
    try_together(together, problem);
  }
  Finding& finding = findings_.at({id, problem});
  if (!std::exchange(finding.is_counted, true))
    count(kernel.service, finding, values.empty() ? config_text(problem) : config_text(values));
  return finding.result;
}

bool Trials::takes(Probed& kernel, const Alignments& alignment) {
  const worker::Job job{.kind = worker::Job::Kind::kTrial,
                        .candidate = *kernel.candidate,
                        .alignment = alignment,
                        .placing = worker::Placing::kLeastAligned};
  const Finding finding = finding_of(kernel.planned->runner.run(job).verdict);
  kernel.crashes += finding.crashes;
  count(kernel.service, finding, "less aligned buffers");
  return finding.result == Result::kPassed;
}

std::vector<std::string> Trials::partly_written(const TunedProblem& problem, const Candidate& candidate) {
  std::vector<std::string> cleared;
  for (const Buffer& buffer : buffers_of(problem.plan(), candidate)) {
    if (is_cleared_output(buffer)) cleared.push_back(buffer.name);
  }
  if (cleared.empty()) return cleared;
  worker::Outcome outcome = problem.runner.run({.kind = worker::Job::Kind::kUnwritten, .candidate = candidate});
  // It fails only once some element has kept its value.
  return outcome.verdict.status == Status::kOk ? std::move(outcome.findings.partly_written) : cleared;
}

}  // namespace ptxtune::supervisor
