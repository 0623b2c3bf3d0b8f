#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "protocol/worker_messages.hpp"

namespace ptxtune::supervisor {

/// The PTX files that are to be assembled ahead of their candidates, in the order they are needed. Thread-safe.
class AssemblyQueue {
 public:
  void add(const worker::Assemble& order);
  /// For a file that may never be needed.
  void foresee(const worker::Assemble& order);
  /// The next file, which is then the caller's to finish. With `has_spare_time`, it may be one that is only foreseen.
  std::optional<worker::Assemble> claim(bool has_spare_time);
  void clear();
  /// Also when assembling failed: whoever loads the file then finds out why.
  void finish(const worker::Assemble& order);
  [[nodiscard]] bool is_pending(const worker::Assemble& order) const;

 private:
  mutable std::mutex mutex_;
  std::deque<worker::Assemble> unclaimed_;
  std::deque<worker::Assemble> foreseen_;
  std::map<worker::Assemble, bool> pending_;
};

}  // namespace ptxtune::supervisor
