#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

namespace ptxtune::supervisor {

/// The PTX files that are to be assembled ahead of their candidates, in the order they are needed. Thread-safe.
class AssemblyQueue {
 public:
  void add(const std::string& path);
  /// The next file, which is then the caller's to finish.
  std::optional<std::string> claim();
  /// Also when assembling failed: whoever loads the file then finds out why.
  void finish(const std::string& path);
  [[nodiscard]] bool is_pending(const std::string& path) const;

 private:
  mutable std::mutex mutex_;
  std::deque<std::string> unclaimed_;
  std::unordered_map<std::string, bool> pending_;
};

}  // namespace ptxtune::supervisor
