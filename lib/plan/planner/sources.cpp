#include "planner/sources.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/log.hpp"
#include "base/text.hpp"
#include "planner/module.hpp"

namespace ptxtune::planner {

Sources::Sources(const compile::Toolchain* toolchain, std::filesystem::path spec_folder, std::string arch,
                 Probes probes)
    : toolchain_(toolchain), spec_folder_(std::move(spec_folder)), arch_(std::move(arch)), probes_(std::move(probes)) {}

std::shared_ptr<const compile::Source> Sources::read(const Unit& unit) {
  const std::lock_guard lock(mutex_);
  auto& source = sources_[fmt::format("{}\n{}\n{}\n{}", unit.file.string(), fmt::join(unit.options, "\n"),
                                      unit.preamble, fmt::ptr(unit.knobs.get()))];
  if (source) return source;
  compile::Source read =
      compile::read_source(unit.file, unit.options, spec_folder_, unit.preamble, toolchain_->first().toolkit(), pinned_,
                           unit.knobs ? *unit.knobs : std::vector<Knob>{});
  read.project_files = unit.project_files;
  source = std::make_shared<const compile::Source>(std::move(read));
  for (const std::string& arch : source->options.architectures) {
    if (arch == arch_) continue;
    std::call_once(warned_of_architecture_, [&] {
      log::warn("{}: ignoring the architecture {} among the options; --arch or the spec's `arch` sets it", source->name,
                excerpt(arch));
    });
  }
  return source;
}

/// Plain entry names are looked up in the PTX, so launches of different kernels can share a compilation.
compile::Task Sources::task_of(const Recipe& recipe, std::size_t unit) {
  const Unit& own = recipe.units.at(unit);
  std::set<std::string> names;
  bool only_names = true;
  for (std::size_t i = 0; i < recipe.candidate.launches.size(); ++i) {
    if (recipe.unit_of(i) != unit) continue;
    const Launch& launch = recipe.candidate.launches[i];
    only_names &= !is_plain_name(launch.entry);
    if (!is_plain_name(launch.entry)) names.insert(launch.entry);
    for (const Symbol& symbol : launch.symbols) names.insert("&" + symbol.name);
  }
  compile::Task task{read(own),
                     {own.macros, own.preamble, arch_, {names.begin(), names.end()}, only_names && !names.empty()}};
  task.variant.knobs = task.source->knobs.definitions(own.macros);
  return task;
}

compile::Route& Sources::route_of(const Unit& unit) {
  const auto probes = [this, file = unit.file](std::size_t number) -> std::optional<compile::Task> {
    const std::optional<Recipe> recipe = probes_(number);
    if (!recipe || recipe->over_limit) return std::nullopt;
    const auto own = std::ranges::find(recipe->units, file, &Unit::file);
    if (own == recipe->units.end()) return std::nullopt;
    return task_of(*recipe, static_cast<std::size_t>(own - recipe->units.begin()));
  };
  const std::lock_guard lock(mutex_);
  return routes_.try_emplace(unit.file, *toolchain_, unit.hints, probes).first->second;
}

std::string Sources::compiler_names() {
  std::set<std::string> names;
  const Recipe recipe = probes_(0).value_or(Recipe{});
  for (std::size_t unit = 0; unit < recipe.units.size(); ++unit) {
    if (!recipe.units[unit].is_ptx)
      names.insert(route_of(recipe.units[unit]).decide(task_of(recipe, unit)).compiler->name());
  }
  return names.empty() ? toolchain_->first().name() : fmt::format("{}", fmt::join(names, " and "));
}

}  // namespace ptxtune::planner
