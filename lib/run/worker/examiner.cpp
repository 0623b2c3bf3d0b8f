#include "worker/examiner.hpp"

#include <algorithm>
#include <cmath>

#include "formats/input_sets.hpp"
#include "worker/sensitivity.hpp"
#include "worker/trace.hpp"

namespace ptxtune::worker {

Examiner::Examiner(const Plan& plan, std::size_t problem, const PlanFolder& folder, const Sizes& sizes,
                   const Tools& tools)
    : plan_(plan),
      sizes_(sizes),
      with_(tools),
      expectations_(plan, folder, tools.stream, tools.inspector, tools.memory, problem),
      kinship_(plan, folder, tools.stream, tools.inspector, tools.memory),
      checker_(plan.checks, expectations_, kinship_, tools.stream, tools.inspector, tools.memory) {}

void Examiner::bind(const Candidate& candidate, Basis basis) {
  with_.heartbeat.begin(Activity::kCopying);
  basis_ = basis;
  buffers_ = with_inputs(buffers_of(plan_, candidate), basis.inputs);
  kinship_.turn_to(candidate);
  with_.memory.bind(buffers_);
  with_.memory.restore();
}

bool Examiner::covers_every_check(Basis basis) const {
  for (std::size_t index = 0; index < plan_.checks.size(); ++index) {
    if (!expectations_.covers(index, basis)) return false;
  }
  return true;
}

void Examiner::fill(Role role, Poison poison) {
  if (poison == Poison::kNone) return;
  for (const std::string& name : with_.memory.uninitialised(role)) {
    const Column column = with_.memory.column(name);
    with_.stream.fill(column.span, poison_byte(poison, column.type));
  }
}

void Examiner::poison(Poisons poisons) {
  with_.heartbeat.begin(Activity::kCopying);
  fill(Role::kScratch, poisons.scratch);
  fill(Role::kOut, poisons.outputs);
  const bool against_expected = poisons.outputs == Poison::kFirst || poisons.outputs == Poison::kSecond;
  const std::vector<std::string> outputs = with_.memory.uninitialised(Role::kOut);
  for (std::size_t index = 0; index < plan_.checks.size(); ++index) {
    const auto* check = std::get_if<ValuesCheck>(&plan_.checks[index]);
    if (check == nullptr || !expectations_.covers(index, basis_)) continue;
    // Whatever the poison, the expected values must be on the device before the run, to be sealed with the inputs.
    const Column expected = expectations_.values(index, basis_).values;
    if (!against_expected || std::ranges::find(outputs, check->buffer) == outputs.end()) continue;
    const Column target = with_.memory.column(check->buffer);
    with_.inspector.poison(target.first(std::min(target.len(), expected.len())), expected.span.address);
  }
}

void Examiner::run_unchecked(const Subject& subject) {
  with_.memory.restore();
  with_.memory.refresh_textures();
  subject.pipeline.variables().refresh_lasting(with_.stream);
  with_.timer.observe(subject.pipeline);
}

double Examiner::observe(const Subject& subject, Poison shared) {
  with_.memory.restore();
  with_.memory.seal();
  const std::vector<StepObservation> steps = with_.timer.observe(subject.pipeline, [&] {
    // What is very high or very low in f16 is so in the wider types too.
    if (shared != Poison::kNone) with_.inspector.fill_shared(poison_byte(shared, ElementType::kF16));
  });
  Verdict& verdict = subject.verdict;
  double ms = 0;
  verdict.kernel_launches = verdict.host_write_ops = 0;
  for (const StepObservation& step : std::span(steps).first(subject.pipeline.timed_steps())) {
    ms += step.ms;
    verdict.kernel_launches += step.tally.kernel_launches;
    verdict.host_write_ops += step.tally.host_writes;
  }
  verdict.checked = !plan_.checks.empty();
  if (subject.pipeline.changes_symbols() == true) verdict.cautions.insert(Caution::kChangesSymbols);
  // The trace and its conditions are about the planned inputs.
  std::optional<Trace> trace;
  if (basis_.has_planned_inputs()) {
    const Readback readback(with_.stream, with_.memory);
    trace.emplace(trace_of(plan_, subject.candidate), subject.candidate.launches, steps,
                  [&](const DeviceValue& first, std::uint32_t count) { return readback.values(first, count); });
    verdict.trace = trace->json();
  }
  with_.memory.require_intact();
  if (!trace) return ms;
  if (const Reference* plain = plain_reference_of(plan_))
    verdict.checked = trace->holds({.require = plain->independent_if}, sizes_.all());
  trace->require(plan_.conditions, sizes_.all());
  return ms;
}

double Examiner::check(const Subject& subject, Poisons poisons) {
  poison(poisons);
  const double ms = observe(subject, poisons.shared);
  try {
    judge(subject, poisons);
  } catch (Rejection& rejection) {
    rejection.note_time(ms);
    throw;
  }
  return ms;
}

void Examiner::judge(const Subject& subject, Poisons poisons) {
  try {
    checker_.judge(basis_, subject.verdict);
  } catch (const Mismatch& mismatch) {
    if (mismatch.may_have_cancelled() && basis_.has_planned_inputs() && cancelling_explains(*this, subject)) return;
    const std::string_view cause = cause_of(mismatch, subject, poisons);
    if (cause.empty()) throw;
    throw mismatch.because(cause);
  }
}

std::string_view Examiner::cause_of(const Mismatch& mismatch, const Subject& subject, Poisons poisons) {
  const auto is_poisoned = [&](const std::string& buffer) {
    return poisons.outputs != Poison::kNone && std::ranges::count(with_.memory.uninitialised(Role::kOut), buffer) > 0;
  };
  if (!mismatch.first() || !is_poisoned(mismatch.first()->buffer)) return "";
  const auto& [buffer, index, got, expected] = *mismatch.first();
  const Column column = with_.memory.column(buffer);
  const auto value_of = [&](Poison poison) { return repeated_byte(poison_byte(poison, column.type), column.type); };
  const bool is_sided = poisons.outputs == Poison::kHigh || poisons.outputs == Poison::kLow;
  const Bits planted = is_sided ? value_of(poisons.outputs) : Inspector::poison_for(column.type, expected);
  if (got != planted && !std::isnan(to_double(column.type, got))) return "";

  // The kernel may have written that very value. A run over other poison tells.
  const Poison other = planted == value_of(Poison::kLow) ? Poison::kHigh : Poison::kLow;
  poison({other, poisons.scratch});
  observe(subject, poisons.shared);
  const Bits again = with_.inspector.element(column, index);
  if (again == got) return "";
  if (got == planted && again == value_of(other)) {
    return "never written; a buffer that is only partly written needs an init";
  }
  return "it depends on what the buffer held before; clear it with a launch or with fills, or give it an init";
}

void Examiner::run_afresh(const Subject& reference) {
  fill(Role::kScratch, Poison::kFirst);
  fill(Role::kOut, Poison::kFirst);
  observe(reference);
}

void Examiner::renew(const Subject& reference) {
  run_afresh(reference);
  expectations_.renew(basis_);
}

void Examiner::adopt(const Subject& reference) {
  constexpr int kRunsToMeasureNoise = 6;
  constexpr int kRunsToConfirm = 3;
  constexpr double kConfirmingS = 0.1;
  run_afresh(reference);
  expectations_.adopt(basis_);
  if (!basis_.has_planned_inputs()) {
    // One that is only sometimes wrong must not make every right candidate fail.
    const Clock::time_point end = after(kConfirmingS);
    for (int run = 0; run == 0 || (run <= kRunsToConfirm && Clock::now() < end); ++run)
      check(reference, {Poison::kSecond, Poison::kFirst});
    return;
  }

  // A plain reference is slow, and what it left unwritten would show as a difference from every candidate.
  if (const Reference* plain = plain_reference_of(plan_); plain != nullptr && plain->candidate == reference.candidate)
    return judge(reference, {Poison::kFirst, Poison::kFirst});

  // Against itself, over other poison: this shows a reference that leaves outputs unwritten or cannot repeat them.
  const Poisons other{.outputs = Poison::kSecond};
  const auto varies = [&] {
    poison(other);
    observe(reference);
    return checker_.note_variation(basis_);
  };
  const bool is_noisy = varies();
  for (int run = 0; is_noisy && run < kRunsToMeasureNoise; ++run) varies();
  judge(reference, other);
  for (int run = 0; is_noisy && run < kRunsToConfirm; ++run) check(reference, other);
  if (basis_ != Basis{} || !expectations_.turn_to_recorded_files()) return;
  on_wrong_result_say("it does not give the outputs that it gave in the program", [&] { check(reference, other); });
}

}  // namespace ptxtune::worker
