#include "worker/audit.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "protocol/sampling_rules.hpp"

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

}  // namespace

void Auditor::check_outputs(const Subject& subject) {
  Audit audit{.runs = run_many_times(subject)};
  audit.second_inputs = job_.basis == Basis::kSecond && run_on_second_inputs(subject);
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

bool Auditor::run_on_second_inputs(const Subject& subject) {
  const auto change_to = [&](Basis basis) {
    examiner_.bind(subject.candidate, basis);
    subject.pipeline.refresh_symbols(with_.stream);
  };
  bool has_room = true;
  try {
    change_to(Basis::kSecond);
    on_wrong_result_say("wrong on a second set of inputs, over what the first left behind", [&] {
      examiner_.check(subject, {});
      examiner_.check(subject, {.outputs = Poison::kSecond});
    });
  } catch (const Rejection& rejection) {
    if (rejection.status() != Status::kOverLimit) throw;
    examiner_.release_other_bases();
    has_room = false;
  }
  change_to(Basis::kPlanned);
  on_wrong_result_say("wrong on its first inputs, over what a second set left behind",
                      [&] { examiner_.check(subject, {}); });
  return has_room;
}

bool Auditor::may_remember(const Verdict& verdict) const {
  if (!verdict.checked) return false;
  return !verdict.audit.value().second_inputs || !examiner_.covers_every_check(Basis::kSecond) ||
         has_fixed_input(buffers_of(plan_, job_.candidate));
}

void Auditor::compare_times(const Subject& subject, const Modules& fresh) {
  constexpr int kFewestTrials = 2;
  constexpr int kMostTrials = 5;
  // Variables are set back rather than loaded again, so that both runs find the code in the caches.
  const Readback readback(with_.stream, with_.memory);
  std::vector<std::pair<CUdeviceptr, std::string>> variables;
  for (const driver::Span& span : fresh.variables()) variables.emplace_back(span.address, readback.bytes(span));

  double fresh_ms = HUGE_VAL;
  double repeated_ms = HUGE_VAL;
  const Clock::time_point end = after(allowance_of(job_.effort).patience_s);
  for (int trial = 0; trial < kFewestTrials || (trial < kMostTrials && Clock::now() < end); ++trial) {
    for (const auto& [address, bytes] : variables) with_.stream.upload(address, bytes);
    examiner_.poison({Poison::kFirst, Poison::kFirst});
    with_.memory.require_intact();  // Reads the inputs back into L2, as the check before a repeated run does.
    fresh_ms = std::min(fresh_ms, examiner_.check(subject, {}));
    on_wrong_result_say(kOnALaterRun, [&] { repeated_ms = std::min(repeated_ms, examiner_.check(subject, {})); });
  }
  Audit& audit = subject.verdict.audit.value();
  audit.fresh_ms = fresh_ms;
  audit.repeated_ms = repeated_ms;
  if (seems_to_remember(fresh_ms, repeated_ms)) add_flag(subject.verdict, std::string(kRemembersFlag));
}

}  // namespace ptxtune::worker
