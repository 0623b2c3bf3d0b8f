#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "planner/module.hpp"
#include "planner/pool.hpp"
#include "planner/sources.hpp"

namespace ptxtune::planner {

using SharedModule = std::shared_ptr<const Module>;

/// Makes each distinct module once, however many configurations and threads ask for it.
///
/// Modules that differ only in template arguments wait in a queue, behind the pool's other tasks. By their turn the
/// configurations under way have joined them, and each thread compiles its share at once.
class Modules {
 public:
  using Waiter = std::function<void(SharedModule)>;

  /// `most_kept` bounds memory. A module that is needed again after so many others comes from the cache on disk.
  Modules(Sources& sources, Pool& pool, std::size_t most_kept)
      : sources_(sources), pool_(pool), most_kept_(most_kept) {}

  /// The module of one of the recipe's units. If it is made elsewhere, this returns null at once and its maker calls
  /// `waiter`, so that no core stands idle.
  SharedModule get(const Recipe& recipe, std::size_t unit, Waiter waiter);

 private:
  struct Slot {
    SharedModule module;
    std::vector<Waiter> waiters;
  };
  /// Variants of one family that nobody has begun.
  struct Queue {
    const compile::Compiler* compiler = nullptr;
    std::shared_ptr<const compile::Source> source;
    std::deque<compile::Variant> variants;
  };

  /// Empty when the caller is to make it. Else the module, or null and `waiter` is kept.
  std::optional<SharedModule> find(const std::string& key, Waiter& waiter);
  SharedModule publish(const std::string& key, const std::function<void(Module&)>& make);
  void compile_share(const std::string& family);
  [[nodiscard]] std::size_t share_size(const Queue& queue) const;

  Sources& sources_;
  Pool& pool_;
  std::size_t most_kept_;

  std::mutex mutex_;
  std::unordered_map<std::string, Slot> slots_;
  std::deque<std::string> made_;  ///< Oldest first.
  std::unordered_map<std::string, Queue> queues_;
  std::size_t unfinished_ = 0;  ///< Of the variants that were queued, as are the next two.
  std::size_t finished_ = 0;
  std::size_t failed_ = 0;
};

}  // namespace ptxtune::planner
