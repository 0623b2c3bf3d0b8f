#pragma once

#include <map>
#include <optional>
#include <string>

#include "driver/cupti.hpp"
#include "protocol/worker_messages.hpp"
#include "worker/timer.hpp"

namespace ptxtune::worker {

/// Reads a run's hardware counters, with buffers and caches as its samples found them. CUPTI is opened at first use.
class Counting {
 public:
  Counting(const driver::Device& device, driver::Stream& stream, Heartbeat& heartbeat)
      : device_(device), stream_(stream), heartbeat_(heartbeat) {}

  /// Throws MachineError where the counters cannot be read.
  std::map<std::string, double> measure(Pipeline& pipeline, Timer& timer, const Job& job, double timeout_s);

 private:
  const driver::Device& device_;
  driver::Stream& stream_;
  Heartbeat& heartbeat_;
  std::optional<driver::Profiler> profiler_;
};

}  // namespace ptxtune::worker
