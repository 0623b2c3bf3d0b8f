#include <algorithm>
#include <memory>

#include <fmt/ranges.h>
#include "base/allocator.hpp"
#include "base/log.hpp"
#include "base/signals.hpp"
#include "formats/results.hpp"
#include "formats/serialize.hpp"
#include "ptxtune/commands.hpp"
#include "ptxtune/spec_flags.hpp"
#include "tuner/tuner.hpp"
#include "workloads/registry/registry.hpp"

namespace ptxtune::app {
namespace {

struct PlanFlags {
  SpecFlags spec;
  std::string folder;
  bool print_schedule = false;
};

/// "427 candidates for sm_90; 3 excluded (2 compile_error, 1 over_limit)".
std::string summary_of(const Plan& plan) {
  std::string text = fmt::format("{} candidate{}", plan.candidates.size(), plan.candidates.size() == 1 ? "" : "s");
  if (!plan.arch.empty()) text += " for " + plan.arch;
  if (const auto unsafe = std::ranges::count_if(plan.candidates, &Candidate::unsafe_candidate); unsafe > 0) {
    text += fmt::format(", {} of them unsafe", unsafe);
  }
  if (plan.excluded.empty()) return text;
  std::vector<std::string> parts;
  for (const Exclusion status :
       {Exclusion::kCompileError, Exclusion::kOverLimit, Exclusion::kRefused, Exclusion::kProgramError}) {
    const auto count = std::ranges::count(plan.excluded, status, &Excluded::status);
    if (count > 0) parts.push_back(fmt::format("{} {}", count, name_of(status)));
  }
  return fmt::format("{}; {} excluded ({})", text, plan.excluded.size(), fmt::join(parts, ", "));
}

ExitCode run_plan(const PlanFlags& flags) {
  const spec::Problems problems = load_spec(flags.spec);
  if (flags.print_schedule) {
    const spec::Spec& spec = problems.front().spec;
    const space::Space& space = problems.front().space;
    fmt::print("{}", workloads::schedule_of_rules(spec, spec.start.value_or(space.config(space.first()))));
    return ExitCode::kDone;
  }
  catch_interrupts();
  keep_freed_memory();
  const std::vector<Plan> plans = tune::Tuner().plan(problems, flags.folder, flags.spec.planner);
  if (const auto lacking = std::ranges::find_if(plans, [](const Plan& plan) { return !plan.excluded.empty(); });
      lacking != plans.end()) {
    const Excluded& first = lacking->excluded.front();
    log::warn("the first excluded configuration is {} ({}): {}", config_text(first.dims), name_of(first.status),
              first.detail);
  }
  const PlanList list{std::filesystem::path(flags.folder) / "plan.json", spec::sweep_plan_of(problems)};
  for (std::size_t p = 0; p < plans.size(); ++p)
    fmt::print("{}: {}\n", list.plan_file(p).string(), summary_of(plans[p]));
  if (list.plan_file(0) != list.file) fmt::print("{}: a sweep of {} problems\n", list.file.string(), plans.size());
  return std::ranges::any_of(plans, [](const Plan& plan) { return plan.candidates.empty(); }) ? ExitCode::kNo
                                                                                              : ExitCode::kDone;
}

}  // namespace

void add_plan_command(CLI::App& app, Action& action) {
  const auto flags = std::make_shared<PlanFlags>();
  CLI::App& command = *app.add_subcommand("plan", "Compile and gate every configuration; needs no GPU");
  add_spec_flags(command, flags->spec)->required();
  CLI::Option* output =
      command.add_option("-o,--output", flags->folder, "The folder for plan.json and its files")->type_name("DIR");
  command.add_flag("--print-schedule", flags->print_schedule, "Instead, print the ops that a workload's rules become")
      ->excludes(output);
  add_planning_flags(command, flags->spec);
  command.callback([flags, output, &action] {
    if (output->empty() && !flags->print_schedule) throw CLI::RequiredError("--output");
    action = [flags] { return run_plan(*flags); };
  });
}

}  // namespace ptxtune::app
