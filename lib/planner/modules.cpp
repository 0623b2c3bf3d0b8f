#include "planner/modules.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"

namespace ptxtune::planner {
namespace {

/// Bounds memory. A module that is needed again after that comes from the cache on disk.
constexpr std::size_t kModulesKept = 256;

/// Plain entry names are looked up in the PTX, so launches of different kernels can share a compilation.
std::vector<std::string> names_to_lower(const std::vector<const Launch*>& launches) {
  std::set<std::string> names;
  for (const Launch* launch : launches) {
    if (!is_plain_name(launch->entry)) names.insert(launch->entry);
    for (const Symbol& symbol : launch->symbols) names.insert("&" + symbol.name);
  }
  return {names.begin(), names.end()};
}

void load_ptx(Module& module, const std::filesystem::path& file) {
  module.load_ptx(file);
  module.judge.emplace(module.ptx);
}

void take_output(Module& module, compile::Output output, const compile::Variant& variant, const std::string& name) {
  module.error = std::move(output.error);
  if (module.error) return;
  module.ptx = std::move(output.ptx);
  try {
    module.signatures = ptx::read_signatures(module.ptx, "the PTX of " + name);
  } catch (const InputError& error) {
    module.error = error.what();  // The compiler passes inline assembly through unread.
    return;
  }
  module.judge.emplace(std::move(output.ptx_with_lines));
  for (std::size_t i = 0; i < variant.names.size(); ++i) module.lowered[variant.names[i]] = output.lowered.at(i);
}

}  // namespace

Modules::Modules(const compile::Compiler* compiler, std::filesystem::path spec_folder, std::string arch)
    : compiler_(compiler), spec_folder_(std::move(spec_folder)), arch_(std::move(arch)) {}

std::shared_ptr<const compile::Source> Modules::source_of(const Unit& unit, const std::string& key) {
  const std::lock_guard lock(sources_mutex_);
  auto& source = sources_[key];
  if (!source) {
    source =
        std::make_shared<const compile::Source>(compiler_->read(unit.file, unit.options, spec_folder_, unit.preamble));
  }
  return source;
}

SharedModule Modules::get(const Unit& unit, const std::vector<const Launch*>& launches, Waiter waiter) {
  std::string key = fmt::format("{}\n{}\n{}\n", unit.file.string(), fmt::join(unit.options, "\n"), unit.preamble);
  if (unit.is_ptx)
    return get_or_make(
        key, [&](Module& module) { load_ptx(module, unit.file); }, std::move(waiter));

  const auto source = source_of(unit, key);
  compile::Variant variant{unit.macros, unit.preamble, arch_, names_to_lower(launches)};
  compile::drop_unused_macros(variant, *source);
  for (const auto& [name, value] : variant.macros) key += fmt::format("{}={}\n", name, to_string(value));
  key += fmt::format("\n{}", fmt::join(variant.names, "\n"));
  const auto make = [&](Module& module) {
    compile::Output output = compiler_->compile(*source, variant);
    log::debug("{} {} {}", output.from_cache ? "cached" : "compiled", source->name, config_text(variant.macros));
    module.source = source;
    take_output(module, std::move(output), variant, source->name);
  };
  return get_or_make(key, make, std::move(waiter));
}

SharedModule Modules::get_or_make(const std::string& key, const std::function<void(Module&)>& make, Waiter waiter) {
  std::unique_lock lock(mutex_);
  if (const auto [slot, is_new] = slots_.try_emplace(key); !is_new) {
    if (!slot->second.module) slot->second.waiters.push_back(std::move(waiter));
    return slot->second.module;
  }
  lock.unlock();

  auto module = std::make_shared<Module>();
  try {
    make(*module);
  } catch (...) {
    module->failure = std::current_exception();
  }

  lock.lock();
  const std::vector<Waiter> waiters = std::exchange(slots_[key], Slot{module}).waiters;
  made_.push_back(key);
  Slot evicted;  // Freed after the lock is released.
  if (made_.size() > kModulesKept) {
    evicted = std::move(slots_.extract(made_.front()).mapped());
    made_.pop_front();
  }
  lock.unlock();
  std::for_each(waiters.rbegin(), waiters.rend(), [&](const Waiter& resume) { resume(module); });
  return module;
}

}  // namespace ptxtune::planner
