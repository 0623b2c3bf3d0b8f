#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <thread>

#include "driver/stream.hpp"

namespace ptxtune::worker {

/// The driver's queue takes about a thousand operations before a call blocks. A checking run adds two to each launch.
inline constexpr std::size_t kOperationsPerHold = 256;

/// Holds the stream while the host queues work, so that no host delay falls between two events.
///
/// A driver call may wait for the stream it queues on: under a profiler, with CUDA_LAUNCH_BLOCKING, or to grow local
/// memory. So a second thread ends a hold that lasts too long, and holding stops where that keeps happening.
class Hold {
 public:
  explicit Hold(driver::Stream& stream);

  /// Runs `queue` with the stream held.
  void during(const std::function<void()>& queue);

 private:
  void release(std::uint32_t ticket);
  void bound_holds(const std::stop_token& stop);

  driver::Stream& stream_;
  driver::PinnedMemory word_;
  std::uint32_t tickets_ = 0;
  std::atomic<std::uint32_t> held_ticket_{0};  ///< 0 between holds.
  int broken_in_a_row_ = 0;
  std::jthread bounder_;
};

}  // namespace ptxtune::worker
