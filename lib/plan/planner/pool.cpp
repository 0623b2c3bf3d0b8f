#include "planner/pool.hpp"

#include <utility>

namespace ptxtune::planner {

Pool::Pool(unsigned threads, const Task& first) {
  threads_.reserve(threads);
  for (unsigned i = 0; i < threads; ++i) threads_.emplace_back([this, first] { work(first); });
}

void Pool::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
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

void Pool::work(const Task& first) {
  first();
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return stopping_ || !tasks_.empty(); });
    if (stopping_) return;
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    std::exchange(task, {})();
    lock.lock();
  }
}

}  // namespace ptxtune::planner
