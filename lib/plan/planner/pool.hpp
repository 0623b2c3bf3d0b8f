#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace ptxtune::planner {

/// Threads that build candidates. Tasks that have not begun when it ends are dropped.
class Pool {
 public:
  using Task = std::function<void()>;

  /// Each thread runs `first` before any other task. Tasks do not throw.
  Pool(unsigned threads, const Task& first);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { stop(); }

  /// Waits for the tasks that have begun.
  void stop();
  void post(Task task);
  /// Ahead of the tasks that are waiting.
  void post_first(Task task);

 private:
  void work(const Task& first);

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Task> tasks_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace ptxtune::planner
