#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>
#include <vector>

namespace ptxtune::tune {

/// Carries messages from any thread to one that also has signals and a clock to watch.
template <typename Message>
class Inbox {
 public:
  void put(Message message) {
    const std::lock_guard lock(mutex_);
    messages_.push_back(std::move(message));
    arrived_.notify_one();
  }

  /// All that has arrived; nothing if there is still none after a short wait.
  std::vector<Message> take() {
    std::unique_lock lock(mutex_);
    arrived_.wait_for(lock, std::chrono::milliseconds(20), [&] { return !messages_.empty(); });
    return std::exchange(messages_, {});
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    messages_.clear();
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<Message> messages_;
};

}  // namespace ptxtune::tune
