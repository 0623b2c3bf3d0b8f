#pragma once

#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "formats/arguments.hpp"

namespace ptxtune::planner {

/// Warns of buffers whose type is not their pointer's: once, however many configurations share the doubt. Thread-safe.
class PointerWarnings {
 public:
  /// `place` is called only when there is something to say.
  template <typename Place>
  void review(const std::vector<Buffer>& buffers, const Launch& launch, const ptx::EntrySignature& entry,
              const Place& place) {
    for (const std::string& doubt : pointer_doubts(launch, entry, buffers)) {
      const std::lock_guard lock(mutex_);
      if (given_.insert(doubt).second) log::warn("{}: {}", place(), doubt);
    }
  }

 private:
  std::mutex mutex_;
  std::set<std::string> given_;
};

}  // namespace ptxtune::planner
