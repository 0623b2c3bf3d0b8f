#include "supervisor/assembly_queue.hpp"

#include <utility>

namespace ptxtune::supervisor {

void AssemblyQueue::add(const worker::Assemble& order) {
  const std::lock_guard lock(mutex_);
  if (pending_.emplace(order, true).second) unclaimed_.push_back(order);
}

void AssemblyQueue::foresee(const worker::Assemble& order) {
  const std::lock_guard lock(mutex_);
  foreseen_.push_back(order);
}

void AssemblyQueue::clear() {
  const std::lock_guard lock(mutex_);
  unclaimed_.clear();
  foreseen_.clear();
  pending_.clear();
}

std::optional<worker::Assemble> AssemblyQueue::claim(bool has_spare_time) {
  const std::lock_guard lock(mutex_);
  for (; has_spare_time && unclaimed_.empty() && !foreseen_.empty(); foreseen_.pop_front()) {
    if (pending_.emplace(foreseen_.front(), true).second) unclaimed_.push_back(foreseen_.front());
  }
  if (unclaimed_.empty()) return std::nullopt;
  worker::Assemble order = std::move(unclaimed_.front());
  unclaimed_.pop_front();
  return order;
}

void AssemblyQueue::finish(const worker::Assemble& order) {
  const std::lock_guard lock(mutex_);
  pending_[order] = false;
}

bool AssemblyQueue::is_pending(const worker::Assemble& order) const {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.find(order);
  return found != pending_.end() && found->second;
}

}  // namespace ptxtune::supervisor
