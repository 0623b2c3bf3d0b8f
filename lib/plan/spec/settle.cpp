#include "spec/settle.hpp"

#include <algorithm>

#include "base/arch.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "spec/program_spec.hpp"
#include "spec/source_knobs.hpp"
#include "spec/written_start.hpp"

namespace ptxtune::spec {
namespace {

/// The reader has seen to the constants.
void apply_setting(Spec& spec, const std::string& name, const std::string& text) {
  space::Definition& definition = spec.space;
  if (definition.constants.contains(name) || spec.strings.contains(name) || spec.floats.contains(name)) return;
  if (space::pin(definition.dimensions, name, text)) return;
  std::vector<std::string> known;
  known.reserve(definition.dimensions.size() + definition.constants.size() + spec.strings.size());
  for (const Dimension& dimension : definition.dimensions) known.push_back(dimension.name);
  for (const auto& constant : definition.constants) known.push_back(constant.first);
  for (const auto& constant : spec.strings) known.push_back(constant.first);
  for (const auto& constant : spec.floats) known.push_back(constant.first);
  throw InputError("--set {}={}: {} has no constant or dimension '{}'{}", name, text, definition.origin, name,
                   advice(name, known));
}

/// A `start` follows pinned dimensions. One that the settings make illegal is dropped, for the spec is not at fault.
void settle_start(Spec& spec, const space::Space& space, const Settings& settings, bool must_be_legal) {
  if (!spec.start) return;
  for (const Dimension& dimension : space.dimensions()) {
    if (dimension.values.size() > 1) continue;
    if (settings.contains(dimension.name)) spec.start->erase(dimension.name);
    spec.start->emplace(dimension.name, dimension.values.front());
  }
  const std::optional<std::string> objection = space.objection(*spec.start);
  if (!objection) return;
  if (must_be_legal && settings.empty()) spec.start_place.fail("'start' is not in the space: {}", *objection);
  log::debug("'start' is passed over: {}", *objection);
  spec.start.reset();
}

Settled settle_one(Spec spec, const Overrides& overrides, bool start_must_be_legal, KnobFinder& finder) {
  if (spec.space.origin.empty()) spec.space.origin = spec.file.string();
  for (const auto& [name, text] : overrides.settings) apply_setting(spec, name, text);
  if (overrides.arch) spec.arch = Arch::parse(*overrides.arch).name();
  if (overrides.compiler) spec.compiler = compile::choice_named(*overrides.compiler);
  if (overrides.input) {
    auto* workload = std::get_if<WorkloadSpec>(&spec.subject);
    if (workload == nullptr) {
      throw InputError("--input is for a spec with a [workload]; {} names its inputs under [buffers]",
                       spec.file.string());
    }
    workload->input = overrides.input;
  }
  space::Space space(spec.space);
  const bool names_start = spec.start.has_value();
  settle_start(spec, space, overrides.settings, start_must_be_legal);
  if (auto* kernel = std::get_if<KernelSpec>(&spec.subject); kernel != nullptr && kernel->check.reference) {
    kernel->check.reference->dims.merge(spec.start ? Config(*spec.start) : space.config(space.first()));
  }
  if (auto* kernel = std::get_if<KernelSpec>(&spec.subject)) {
    kernel->knobs = finder.fill_in(*kernel, spec);
    if (!names_start && !kernel->space_is_fixed && start_as_written(spec, kernel->knobs, overrides.settings)) {
      kernel->freedom.has_start = true;
      space = space::Space(spec.space);
    }
  }
  if (auto* program = std::get_if<ProgramSpec>(&spec.subject)) {
    find_knobs(*program, spec.space.dimensions);
    if (!names_start && start_as_written(spec, program->knobs, overrides.settings)) space = space::Space(spec.space);
  }
  return {std::move(spec), std::move(space), !overrides.settings.empty()};
}

}  // namespace

bool Spec::has_source() const {
  const auto* kernel = std::get_if<KernelSpec>(&subject);
  if (kernel == nullptr) return std::holds_alternative<WorkloadSpec>(subject);
  const auto is_compiled = [&](const LaunchSpec& launch) { return !launch.source.value_or(kernel->source).is_ptx; };
  return std::ranges::any_of(kernel->launches, is_compiled) ||
         (kernel->check.reference && std::ranges::any_of(kernel->check.reference->launches, is_compiled));
}

ProblemValues Spec::problem() const {
  ProblemValues all = strings;
  all.insert(floats.begin(), floats.end());
  all.insert(space.constants.begin(), space.constants.end());
  all.insert(fixed_problem.begin(), fixed_problem.end());
  return all;
}

Problems settle(std::vector<Spec> specs, const Overrides& overrides) {
  Problems problems;
  KnobFinder finder;
  bool has_start = false;
  for (Spec& spec : specs) {
    // The constraints may forbid `start` at some sizes, but not at all of them.
    const bool last_chance = !has_start && &spec == &specs.back();
    problems.push_back(for_problem(spec.problem(), specs.size(),
                                   [&] { return settle_one(std::move(spec), overrides, last_chance, finder); }));
    has_start = has_start || problems.back().spec.start;
  }
  return problems;
}

SweepPlan sweep_plan_of(const Problems& problems) {
  SweepPlan plan{.kernel = problems.front().spec.kernel};
  for (const Settled& one : problems) plan.problems.push_back({one.spec.problem(), one.spec.weight});
  const std::vector<std::string> names = problem_names(values_of(plan.problems));
  for (std::size_t p = 0; p < names.size(); ++p) plan.problems[p].name = names[p];
  return plan;
}

}  // namespace ptxtune::spec
