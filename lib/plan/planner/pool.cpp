#include "planner/pool.hpp"

#include <utility>

namespace ptxtune::planner {

Pool::Pool(unsigned threads) {
  threads_.reserve(threads);
  for (unsigned i = 0; i < threads; ++i) threads_.emplace_back([this] { work(); });
}

Pool::~Pool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Pool::post_to_each(Task task) {
  const std::lock_guard lock(mutex_);
  for_each_ = std::move(task);
  ++posted_to_each_;
  wake_.notify_all();
}

void Pool::post(Task task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  wake_.notify_one();
}

void Pool::post_first(Task task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_front(std::move(task));
  wake_.notify_one();
}

void Pool::clear() {
  std::unique_lock lock(mutex_);
  clearing_ = true;
  rested_.wait(lock, [&] { return busy_ == 0; });
  tasks_.clear();
  for_each_ = nullptr;
  clearing_ = false;
}

void Pool::work() {
  std::unique_lock lock(mutex_);
  for (std::uint64_t seen = 0;;) {
    const auto has_own_task = [&] { return for_each_ && seen != posted_to_each_; };
    wake_.wait(lock, [&] { return stopping_ || (!clearing_ && (has_own_task() || !tasks_.empty())); });
    if (stopping_) return;
    Task task;
    if (has_own_task()) {
      seen = posted_to_each_;
      task = for_each_;
    } else {
      task = std::move(tasks_.front());
      tasks_.pop_front();
    }
    ++busy_;
    lock.unlock();
    std::exchange(task, {})();
    lock.lock();
    if (--busy_ == 0) rested_.notify_all();
  }
}

}  // namespace ptxtune::planner
