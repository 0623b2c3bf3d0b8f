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
#include "planner/module.hpp"
#include "workloads/registry/registry.hpp"

namespace ptxtune::planner {
namespace {

/// How far the compilers may run ahead of the oldest configuration that is not finished.
constexpr std::uint64_t kMostUnfinished = 16384;

std::string default_arch() {
  if (auto arch = driver::local_arch()) return *arch;
  log::warn("no GPU found, so planning for sm_75; name the GPU's architecture with --arch, such as --arch sm_90");
  return "sm_75";
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// Matches launches with the entries of PTX files, which takes no compiler.
void check_supplied_ptx(const Recipe& recipe, std::map<std::filesystem::path, Module>& modules,
                        PointerWarnings& pointers, const std::filesystem::path& spec) {
  if (recipe.over_limit) return;
  for (std::size_t i = 0; i < recipe.candidate.launches.size(); ++i) {
    const Unit& unit = recipe.units.at(recipe.unit_of_launch.empty() ? 0 : recipe.unit_of_launch.at(i));
    if (!unit.is_ptx) continue;
    const auto [place, is_new] = modules.try_emplace(unit.file);
    Module& module = place->second;
    if (is_new) module.load_ptx(unit.file);
    const Launch& launch = recipe.candidate.launches[i];
    const ptx::EntrySignature* entry = module.find_entry(launch.entry);
    const std::optional<std::string> problem =
        entry == nullptr ? module.describe_missing_entry(launch.entry) : argument_mismatch(launch, *entry);
    if (problem) throw InputError("{}: launch {}: {}", spec.string(), i + 1, *problem);
    pointers.review(recipe.candidate, launch, *entry,
                    [&] { return fmt::format("{}: launch {}", spec.string(), i + 1); });
  }
}

Plan build_all(const spec::Settled& settled, std::uint64_t total, OutputFolder& folder, const Options& options) {
  Inbox<std::pair<std::uint64_t, Built>> inbox;
  Planner planner(settled, folder, options);
  planner.begin(planner.needs_arch() ? default_arch() : "");

  Enumeration configs(settled);
  std::uint64_t submitted = 0;
  const auto submit_up_to = [&](std::uint64_t limit) {
    for (std::optional<Config> config; submitted < limit && (config = configs.next()); ++submitted) {
      planner.submit(std::move(*config), [&inbox, turn = submitted](Built built) {
        inbox.put({turn, std::move(built)});
      });
    }
  };
  submit_up_to(2 * planner.jobs());
  Plan plan = planner.head();

  Progress progress(total);
  std::map<std::uint64_t, Built> early;
  for (std::uint64_t added = 0; added < total;) {
    throw_if_interrupted();
    submit_up_to(added + kMostUnfinished);
    for (auto& message : inbox.take()) early.insert(std::move(message));
    for (; early.contains(added); ++added) add_to_plan(plan, std::move(early.extract(added).mapped()));
    progress.show("planned", added + early.size());
  }
  return plan;
}

}  // namespace

std::uint64_t plannable_count(const spec::Settled& settled) {
  const std::uint64_t count = settled.space.count();
  if (count > kMaxPlanned) {
    throw InputError(
        "{}: the space has {} configurations and a plan holds at most {}; narrow it with constraints or "
        "--set, or search it with `ptxtune tune --evals N`",
        settled.spec.file.string(), count, kMaxPlanned);
  }
  return count;
}

Plan plan_all(const spec::Settled& settled, const std::filesystem::path& folder, const Options& options) {
  const std::uint64_t total = plannable_count(settled);
  OutputFolder output(folder);
  Plan plan = build_all(settled, total, output, options);
  log::debug("all configurations are built");
  warn_of_idle_dimensions(settled, plan);
  output.write(plan);
  output.remove_stale_files(plan);
  return plan;
}

std::string check_spec(const spec::Settled& settled) {
  constexpr std::uint64_t kMostChecked = 20'000;
  const std::unique_ptr<Blueprint> blueprint = workloads::make_blueprint(settled.spec);
  const auto name_only = [](std::string_view name, std::string_view /*bytes*/) { return std::string(name); };
  PointerWarnings pointers(blueprint->shared(name_only).buffers);
  Enumeration configs(settled);
  std::map<std::filesystem::path, Module> modules;
  std::uint64_t checked = 0;
  for (std::optional<Config> config; (config = configs.next()); ++checked) {
    if (checked == kMostChecked)
      return fmt::format("a spec of {}, with more than {} configurations", settled.spec.kernel, checked);
    check_supplied_ptx(blueprint->recipe(*config), modules, pointers, settled.spec.file);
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
