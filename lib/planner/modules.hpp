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

#include "compile/compiler.hpp"
#include "planner/module.hpp"
#include "spec/blueprint.hpp"

namespace ptxtune::planner {

using SharedModule = std::shared_ptr<const Module>;

/// Makes each distinct module once, however many configurations and threads ask for it.
class Modules {
 public:
  using Waiter = std::function<void(SharedModule)>;

  /// `compiler` may be null when every unit is PTX. Relative paths in compiler options start from `spec_folder`.
  Modules(const compile::Compiler* compiler, std::filesystem::path spec_folder, std::string arch);

  /// The module of `unit`, for these launches of it. If another thread is making it, this returns null at once and that
  /// thread calls `waiter`, so that no core stands idle.
  SharedModule get(const Unit& unit, const std::vector<const Launch*>& launches, Waiter waiter);

 private:
  struct Slot {
    SharedModule module;
    std::vector<Waiter> waiters;
  };

  std::shared_ptr<const compile::Source> source_of(const Unit& unit, const std::string& key);
  SharedModule get_or_make(const std::string& key, const std::function<void(Module&)>& make, Waiter waiter);

  const compile::Compiler* compiler_;
  std::filesystem::path spec_folder_;
  std::string arch_;

  std::mutex sources_mutex_;
  std::map<std::string, std::shared_ptr<const compile::Source>> sources_;
  std::mutex mutex_;
  std::unordered_map<std::string, Slot> slots_;
  std::deque<std::string> made_;  ///< Oldest first.
};

}  // namespace ptxtune::planner
