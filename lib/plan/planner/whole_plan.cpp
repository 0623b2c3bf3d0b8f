#include "planner/whole_plan.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "base/log.hpp"
#include "base/progress.hpp"
#include "driver/local_arch.hpp"
#include "formats/arguments.hpp"
#include "formats/plan_files.hpp"
#include "formats/serialize.hpp"
#include "planner/enumeration.hpp"
#include "planner/idle_dimensions.hpp"
#include "planner/inbox.hpp"
#include "planner/interrupts.hpp"
#include "planner/module.hpp"
#include "workloads/registry/registry.hpp"

namespace ptxtune::planner {
namespace {

/// How far the compilers may run ahead of the oldest configuration that is not finished.
constexpr std::uint64_t kMostUnfinished = 16384;

std::string default_arch(const std::vector<Arch>& of_project) {
  if (auto arch = driver::local_arch()) return *arch;
  std::string arch = of_project.empty() ? "sm_75" : std::ranges::max(of_project, {}, &Arch::number).name();
  log::warn("no GPU found, so planning for {}; name the GPU's architecture with --arch, such as --arch sm_90", arch);
  return arch;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// Matches launches with the entries of PTX files, which takes no compiler.
void check_supplied_ptx(const Plan& shared, const Recipe& recipe, std::map<std::filesystem::path, Module>& modules,
                        PointerWarnings& pointers, const std::filesystem::path& spec) {
  if (recipe.over_limit) return;
  for (std::size_t i = 0; i < recipe.candidate.launches.size(); ++i) {
    const Unit& unit = recipe.units.at(recipe.unit_of(i));
    if (!unit.is_ptx) continue;
    const auto [place, is_new] = modules.try_emplace(unit.file);
    Module& module = place->second;
    if (is_new) module.load(unit);
    const Launch& launch = recipe.candidate.launches[i];
    const ptx::EntrySignature* entry = module.find_entry(launch.entry);
    const std::optional<std::string> problem =
        entry == nullptr ? module.describe_missing_entry(launch.entry) : argument_mismatch(launch, *entry);
    if (problem) throw InputError("{}: launch {}: {}", spec.string(), i + 1, *problem);
    pointers.review(buffers_of(shared, recipe.candidate), launch, *entry,
                    [&] { return fmt::format("{}: launch {}", spec.string(), i + 1); });
  }
}

std::vector<Plan> build_all(const spec::Problems& problems, std::uint64_t total, OutputFolder& folder,
                            const Options& options) {
  struct Finished {
    std::size_t problem = 0;
    Built built;
  };
  Inbox<std::pair<std::uint64_t, Finished>> inbox;
  Planner planner(problems, folder, options);
  planner.begin(planner.needs_arch() ? default_arch(planner.project_architectures()) : "");

  // The problems take turns, so that those that share a module ask for it at about the same time.
  std::vector<Enumeration> configs(problems.begin(), problems.end());
  std::uint64_t submitted = 0;
  std::size_t problem = 0;
  const auto submit_up_to = [&](std::uint64_t limit) {
    for (; submitted < std::min(limit, total); problem = (problem + 1) % problems.size()) {
      std::optional<Config> config = configs[problem].next();
      if (!config) continue;
      planner.submit(problem, std::move(*config), [&inbox, problem, turn = submitted++](Built built) {
        inbox.put({turn, Finished{problem, std::move(built)}});
      });
    }
  };
  submit_up_to(16 * problems.size() * planner.jobs());  // Enough to share compilations while the reference is made.
  std::vector<Plan> plans;
  while (plans.size() < problems.size()) plans.push_back(planner.head(plans.size()));

  Progress progress(total);
  std::map<std::uint64_t, Finished> early;
  for (std::uint64_t added = 0; added < total;) {
    throw_if_interrupted();
    submit_up_to(added + kMostUnfinished);
    for (auto& message : inbox.take()) early.insert(std::move(message));
    for (; early.contains(added); ++added) {
      Finished next = std::move(early.extract(added).mapped());
      spec::for_problem(plans[next.problem].problem, plans.size(),
                        [&] { add_to_plan(plans[next.problem], std::move(next.built)); });
    }
    progress.show("planned", added + early.size());
  }
  return plans;
}

}  // namespace

std::uint64_t plannable_count(const spec::Problems& problems) {
  std::uint64_t count = 0;
  for (std::size_t p = 0; p < problems.size() && count <= kMaxPlanned; ++p) count += problems[p].space.count();
  if (count > kMaxPlanned) {
    throw InputError(
        "{}: the {} {} configurations and a plan holds at most {}; narrow it with constraints or "
        "--set, or search it with `ptxtune tune --evals N`",
        problems.front().spec.file.string(), problems.size() == 1 ? "space has" : "sweep's problems have at least",
        count, kMaxPlanned);
  }
  return count;
}

std::vector<Plan> plan_all(const spec::Problems& problems, const std::filesystem::path& folder,
                           const Options& options) {
  const std::uint64_t total = plannable_count(problems);
  OutputFolder output(folder);
  std::vector<Plan> plans = build_all(problems, total, output, options);
  log::debug("all configurations are built");
  warn_of_idle_dimensions(problems, plans);
  for (const Plan& plan : plans) {
    spec::for_problem(plan.problem, plans.size(), [&] {
      check_plan(plan, PlanFolder(folder), fmt::format("{}: its plan", problems.front().spec.file.string()));
    });
  }
  output.write(spec::sweep_plan_of(problems), plans);
  output.remove_stale_files(plans);
  return plans;
}

std::string check_spec(const spec::Settled& settled) {
  constexpr std::uint64_t kMostChecked = 20'000;
  const std::unique_ptr<Blueprint> blueprint = workloads::make_blueprint(settled.spec);
  const auto name_only = [](std::string_view name, std::string_view /*bytes*/) { return std::string(name); };
  const Plan shared{.buffers = blueprint->shared(name_only).buffers};
  PointerWarnings pointers;
  Enumeration configs(settled);
  std::map<std::filesystem::path, Module> modules;
  std::uint64_t checked = 0;
  for (std::optional<Config> config; (config = configs.next()); ++checked) {
    if (checked == kMostChecked)
      return fmt::format("a spec of {}, with more than {} configurations", settled.spec.kernel, checked);
    check_supplied_ptx(shared, blueprint->recipe(*config), modules, pointers, settled.spec.file);
  }
  return fmt::format("a spec of {}, with {}", settled.spec.kernel, counted(checked, "configuration"));
}

std::string summary_of(const Plan& plan) {
  std::string text = counted(plan.candidates.size(), "candidate");
  if (!plan.arch.empty()) text += " for " + plan.arch;
  if (const auto unsafe = std::ranges::count_if(plan.candidates, &Candidate::unsafe_candidate); unsafe > 0) {
    text += fmt::format(", {} of them unsafe", unsafe);
  }
  if (plan.excluded.empty()) return text;
  std::vector<std::string> parts;
  for (const Exclusion status : {Exclusion::kCompileError, Exclusion::kOverLimit, Exclusion::kRefused}) {
    const auto count = std::ranges::count(plan.excluded, status, &Excluded::status);
    if (count > 0) parts.push_back(fmt::format("{} {}", count, name_of(status)));
  }
  return fmt::format("{}; {} excluded ({})", text, plan.excluded.size(), fmt::join(parts, ", "));
}

}  // namespace ptxtune::planner
