#include "supervisor/assembly_queue.hpp"

#include <utility>

namespace ptxtune::supervisor {

void AssemblyQueue::add(const std::string& path) {
  const std::lock_guard lock(mutex_);
  if (pending_.emplace(path, true).second) unclaimed_.push_back(path);
}

std::optional<std::string> AssemblyQueue::claim() {
  const std::lock_guard lock(mutex_);
  if (unclaimed_.empty()) return std::nullopt;
  std::string path = std::move(unclaimed_.front());
  unclaimed_.pop_front();
  return path;
}

void AssemblyQueue::finish(const std::string& path) {
  const std::lock_guard lock(mutex_);
  pending_[path] = false;
}

bool AssemblyQueue::is_pending(const std::string& path) const {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.find(path);
  return found != pending_.end() && found->second;
}

}  // namespace ptxtune::supervisor
