#include "planner/check_spec.hpp"

#include <map>
#include <optional>

#include "formats/arguments.hpp"
#include "formats/plan_files.hpp"
#include "planner/enumeration.hpp"
#include "planner/module.hpp"
#include "planner/pointer_warnings.hpp"

namespace ptxtune::planner {
namespace {

/// Matches launches with the entries of PTX files, which takes no compiler.
void check_supplied_ptx(const Plan& shared, const Recipe& recipe, std::map<std::filesystem::path, Module>& modules,
                        PointerWarnings& pointers, const std::filesystem::path& spec) {
  if (recipe.over_limit) return;
  for (std::size_t i = 0; i < recipe.candidate.launches.size(); ++i) {
    const Unit& unit = recipe.units.at(recipe.unit_of(i));
    if (!unit.is_ptx) continue;
    const auto [place, is_new] = modules.try_emplace(unit.file.empty() ? unit.cubin : unit.file);
    Module& module = place->second;
    if (is_new) module.load(unit);
    if (module.ptx.empty()) continue;
    const Launch& launch = recipe.candidate.launches[i];
    const ptx::EntrySignature* entry = module.find_entry(launch.entry);
    const std::optional<std::string> problem =
        entry == nullptr ? module.describe_missing_entry(launch.entry) : argument_mismatch(launch, *entry);
    if (problem) throw InputError("{}: launch {}: {}", spec.string(), i + 1, *problem);
    pointers.review(buffers_of(shared, recipe.candidate), launch, *entry,
                    [&] { return fmt::format("{}: launch {}", spec.string(), i + 1); });
  }
}

}  // namespace

std::string check_spec(const spec::Settled& settled, Blueprint& blueprint) {
  constexpr std::uint64_t kMostChecked = 20'000;
  const auto name_only = [](std::string_view name, std::string_view /*bytes*/) { return std::string(name); };
  const Plan shared{.buffers = blueprint.shared(name_only).buffers};
  PointerWarnings pointers;
  Enumeration configs(settled);
  std::map<std::filesystem::path, Module> modules;
  std::uint64_t checked = 0;
  for (std::optional<Config> config; (config = configs.next()); ++checked) {
    if (checked == kMostChecked)
      return fmt::format("a spec of {}, with more than {} configurations", settled.spec.kernel, checked);
    check_supplied_ptx(shared, blueprint.recipe(*config), modules, pointers, settled.spec.file);
  }
  return fmt::format("a spec of {}, with {} configuration{}", settled.spec.kernel, checked, checked == 1 ? "" : "s");
}

}  // namespace ptxtune::planner
