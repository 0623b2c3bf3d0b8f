#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace ptxtune::planner {

/// Threads that build candidates. Each keeps its NVRTC process from one job to the next.
class Pool {
 public:
  /// Does not throw.
  using Task = std::function<void()>;

  explicit Pool(unsigned threads);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  [[nodiscard]] unsigned size() const { return static_cast<unsigned>(threads_.size()); }
  /// Every thread runs it, ahead of any other task.
  void post_to_each(Task task);
  void post(Task task);
  /// Ahead of the tasks that are waiting.
  void post_first(Task task);
  /// Drops the tasks that have not begun, and waits for those that have.
  void clear();

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable rested_;
  std::deque<Task> tasks_;
  Task for_each_;
  std::uint64_t posted_to_each_ = 0;
  unsigned busy_ = 0;
  bool clearing_ = false;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace ptxtune::planner
