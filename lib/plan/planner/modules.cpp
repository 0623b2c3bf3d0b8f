#include "planner/modules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace ptxtune::planner {
namespace {

std::string key_of(const compile::Source& source, const std::string& variant) {
  return fmt::format("{} {}", fmt::ptr(&source), variant);
}

}  // namespace

SharedModule Modules::get(const Recipe& recipe, std::size_t unit, Waiter waiter) {
  if (const Unit& supplied = recipe.units.at(unit); supplied.is_ptx) {
    const std::string key =
        fmt::format("{}\n{}\n{}", supplied.file.string(), supplied.cubin.string(), supplied.is_gated);
    if (auto known = find(key, waiter)) return std::move(*known);
    return publish(key, [&](Module& module) {
      sources_.pinned().read_steadily([&] {
        module.load(supplied);
        std::vector files{supplied.file, supplied.cubin};
        std::erase(files, "");
        return files;
      });
      if (supplied.is_gated && !module.ptx.empty()) module.judge.emplace(module.ptx);
    });
  }

  const compile::Task task = sources_.task_of(recipe, unit);
  compile::Route& route = sources_.route_of(recipe.units[unit]);
  const compile::Way& way = route.decide(task);
  compile::Variant variant = way.reduced(task);
  const std::string key = key_of(*task.source, variant.key());
  if (auto known = find(key, waiter)) return std::move(*known);
  if (const auto early = route.take_early(*task.source, variant); early.valid() || !variant.only_names) {
    return publish(key, [&](Module& module) {
      module.take(task.source, variant, early.valid() ? early.get() : way.compiler->compile(*task.source, variant));
    });
  }

  const std::string family = key_of(*task.source, variant.family());
  const std::lock_guard lock(mutex_);
  slots_[key].waiters.push_back(std::move(waiter));
  queues_.try_emplace(family, Queue{way.compiler, task.source}).first->second.variants.push_back(std::move(variant));
  ++unfinished_;
  pool_.post([this, family] { compile_share(family); });
  return nullptr;
}

/// An equal part for each thread. It is kept small where there is little to save, so that measuring starts soon, and
/// where many fail, since each failure costs its share more compilations.
std::size_t Modules::share_size(const Queue& queue) const {
  const std::size_t most = queue.compiler->ships_cubins() || queue.source->uses_toolkit ? 16 : 4;
  const std::size_t likely_to_pass = failed_ == 0 ? most : finished_ / failed_ / 2;
  return std::max<std::size_t>(
      1, std::min({(unfinished_ + pool_.size() / 2) / pool_.size(), most, likely_to_pass, queue.variants.size()}));
}

void Modules::compile_share(const std::string& family) {
  std::unique_lock lock(mutex_);
  const auto found = queues_.find(family);
  if (found == queues_.end()) return;
  Queue& queue = found->second;
  const auto end = queue.variants.begin() + static_cast<std::ptrdiff_t>(share_size(queue));
  const std::vector<compile::Variant> variants(queue.variants.begin(), end);
  const compile::Compiler& compiler = *queue.compiler;
  const auto source = queue.source;
  queue.variants.erase(queue.variants.begin(), end);
  if (queue.variants.empty()) queues_.erase(found);
  lock.unlock();

  std::vector<compile::Output> outputs;
  std::exception_ptr failure;
  try {
    outputs = compiler.compile_together(*source, variants);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  unfinished_ -= variants.size();
  finished_ += variants.size();
  failed_ +=
      std::ranges::count_if(outputs, [](const compile::Output& output) { return output.error && !output.from_cache; });
  lock.unlock();
  for (std::size_t i = 0; i < variants.size(); ++i) {
    publish(key_of(*source, variants[i].key()), [&](Module& module) {
      if (failure) std::rethrow_exception(failure);
      module.take(source, variants[i], std::move(outputs[i]));
    });
  }
}

std::optional<SharedModule> Modules::find(const std::string& key, Waiter& waiter) {
  const std::lock_guard lock(mutex_);
  const auto [slot, is_new] = slots_.try_emplace(key);
  if (is_new) return std::nullopt;
  if (!slot->second.module) slot->second.waiters.push_back(std::move(waiter));
  return slot->second.module;
}

SharedModule Modules::publish(const std::string& key, const std::function<void(Module&)>& make) {
  auto module = std::make_shared<Module>();
  try {
    make(*module);
  } catch (...) {
    module->failure = std::current_exception();
  }

  std::unique_lock lock(mutex_);
  const std::vector<Waiter> waiters = std::exchange(slots_[key], Slot{module}).waiters;
  made_.push_back(key);
  Slot evicted;  // Freed after the lock is released.
  if (made_.size() > most_kept_) {
    evicted = std::move(slots_.extract(made_.front()).mapped());
    made_.pop_front();
  }
  lock.unlock();
  std::for_each(waiters.rbegin(), waiters.rend(), [&](const Waiter& resume) { resume(module); });
  return module;
}

}  // namespace ptxtune::planner
