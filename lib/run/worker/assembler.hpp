#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "driver/device.hpp"
#include "protocol/worker_messages.hpp"
#include "worker/cubin_cache.hpp"

namespace ptxtune::worker {

/// Fills the cubin cache on up to one thread a core, at a lower priority than the threads that measure.
class Assembler {
 public:
  /// `done` is called on those threads, with each order that add() was given.
  Assembler(const driver::Device& device, const CubinCache& cache, std::function<void(const Assemble&)> done);

  void add(Assemble order);

 private:
  void work(const std::stop_token& stop);

  const driver::Device& device_;
  const CubinCache& cache_;
  std::function<void(const Assemble&)> done_;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Assemble> waiting_;
  std::size_t unfinished_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace ptxtune::worker
