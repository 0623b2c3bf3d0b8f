#include "worker/audit.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "worker/sensitivity.hpp"

namespace ptxtune::worker {
namespace {

/// A kernel that is wrong on one run in five passes 32 runs once in a thousand audits. The leader, which is what ships,
/// gets as many more as 50 ms hold. Runs that are slow stop short of 32, at the patience.
struct Allowance {
  std::uint32_t fewest_runs;
  double patience_s;
  double extra_s;
};
constexpr std::uint32_t kUsualRuns = 32;
constexpr std::uint32_t kMostRuns = 256;

Allowance allowance_of(Effort effort) {
  if (effort == Effort::kHurried) return {3, 0.1, 0};
  return effort == Effort::kLeader ? Allowance{12, 3, 0.05} : Allowance{3, 0.5, 0};
}

constexpr std::array kPoisonsInTurn{Poison::kSecond, Poison::kHigh, Poison::kLow};

/// Fresh state costs an honest kernel next to nothing, so a first run that takes half as long again is doing more.
bool seems_to_remember(double fresh_ms, double repeated_ms) {
  constexpr double kResolutionMs = 0.002;
  return fresh_ms - repeated_ms > std::max(kResolutionMs, (repeated_ms - kEventOverheadMs) / 2);
}

std::string_view way_out(InputSet inputs) {
  if (inputs == InputSet::kSigned) return ". If negative inputs cannot occur, write init = { random = [0, 1] }";
  if (inputs == InputSet::kBytes) return ". If some values cannot occur, write init = { random = [LOW, HIGH] }";
  return "";
}

}  // namespace

void check_on(Basis basis, Examiner& examiner, const Subject& subject, Poisons poisons) {
  examiner.bind(subject.candidate, basis);
  subject.pipeline.variables().refresh_lasting(examiner.tools().stream);
  try {
    check_allowing_for_rounding(examiner, subject, poisons);
  } catch (const Rejection& rejection) {
    if (rejection.status() != Status::kWrongResult || basis.has_planned_inputs()) throw;
    const bool is_over_leftovers = poisons.outputs == Poison::kNone;
    const bool differs_little = basis.inputs == InputSet::kSecond || basis.inputs == InputSet::kHalved;
    throw rejection.saying(fmt::format("wrong on {}{}: {}{}", describe(basis.inputs),
                                       is_over_leftovers && differs_little ? ", over what the first left behind" : "",
                                       rejection.what(), way_out(basis.inputs)));
  }
}

void Auditor::check_outputs(const Subject& subject) {
  Audit audit{.runs = run_many_times(subject), .inputs = {InputSet::kPlanned}};
  for (const InputSet inputs : job_.inputs) {
    bool had_room = run_on(inputs, subject);
    if (!had_room) had_room = run_on(inputs, subject);  // Without the other sets' expected values.
    if (had_room) audit.inputs.insert(inputs);
  }
  if (!job_.inputs.empty()) {
    on_wrong_result_say("wrong on its first inputs, over what another set left behind",
                        [&] { check_on(job_.basis, examiner_, subject, {}); });
  }
  audit.second_inputs = audit.inputs.size() > 1;
  subject.verdict.audit = audit;
}

std::uint32_t Auditor::run_many_times(const Subject& subject) {
  const Allowance allowance = allowance_of(job_.effort);
  const Clock::time_point start = Clock::now();
  std::uint32_t runs = 0;
  const auto wants_another = [&] {
    if (plan_.checks.empty() && plan_.conditions.empty()) return runs == 0;
    const double limit_s = runs < kUsualRuns ? allowance.patience_s : allowance.extra_s;
    return runs < allowance.fewest_runs || (runs < kMostRuns && seconds_since(start) < limit_s);
  };
  on_wrong_result_say(kOnALaterRun, [&] {
    for (; wants_another(); ++runs) {
      // After one round, scratch stays as the runs leave it, which is how it was timed.
      const Poison poison = kPoisonsInTurn.at(runs % kPoisonsInTurn.size());
      const Poison scratch = runs == 0 ? Poison::kFirst : runs < kPoisonsInTurn.size() ? poison : Poison::kNone;
      examiner_.check(subject, {poison, scratch});
    }
  });
  return runs;
}

bool Auditor::run_on(InputSet inputs, const Subject& subject) {
  try {
    check_on(job_.basis.on(inputs), examiner_, subject, {});
    return true;
  } catch (const Rejection& rejection) {
    if (rejection.status() != Status::kOverLimit) throw;
    examiner_.release_other_bases();
    return false;
  }
}

bool Auditor::may_remember(const Verdict& verdict, Modules& modules) const {
  const auto has_variables = [&](const Launch& launch) {
    return !modules.get(launch).signatures.global_variables.empty();
  };
  const bool has_a_place = !with_.memory.uninitialised(Role::kScratch).empty() ||
                           std::ranges::any_of(job_.candidate.launches, has_variables);
  std::vector<InputSet> tried;
  for (const InputSet inputs : verdict.audit.value().inputs) {
    if (examiner_.covers_every_check(job_.basis.on(inputs))) tried.push_back(inputs);
  }
  return !plan_.checks.empty() && has_a_place && has_fixed_input(examiner_.buffers(), tried);
}

void Auditor::look_for_memory(const Subject& subject, const Modules& fresh, Findings& findings) {
  constexpr int kFewestTrials = 2;
  constexpr int kMostTrials = 5;
  // Variables are set back rather than loaded again, so that both runs find the code in the caches.
  const Readback readback(with_.stream, with_.memory);
  std::vector<std::pair<driver::Span, std::string>> variables;
  for (const driver::Span& span : fresh.variables()) {
    if (!subject.pipeline.variables().resets(span.address)) variables.emplace_back(span, readback.bytes(span));
  }

  double fresh_ms = HUGE_VAL;
  double repeated_ms = HUGE_VAL;
  const Clock::time_point end = after(allowance_of(job_.effort).patience_s);
  for (int trial = 0; trial < kFewestTrials || (trial < kMostTrials && Clock::now() < end); ++trial) {
    for (const auto& [span, bytes] : variables) with_.stream.upload(span.address, bytes);
    examiner_.poison({Poison::kFirst, Poison::kFirst});
    with_.memory.require_intact();  // Reads the inputs back into L2, as the check before a repeated run does.
    fresh_ms = std::min(fresh_ms, examiner_.check(subject, {}));
    on_wrong_result_say(kOnALaterRun, [&] { repeated_ms = std::min(repeated_ms, examiner_.check(subject, {})); });
  }
  Audit& audit = subject.verdict.audit.value();
  audit.fresh_ms = fresh_ms;
  audit.repeated_ms = repeated_ms;
  findings.is_slower_afresh = seems_to_remember(fresh_ms, repeated_ms);
  findings.changes_variables =
      std::ranges::any_of(variables, [&](const auto& held) { return readback.bytes(held.first) != held.second; });
}

}  // namespace ptxtune::worker
