#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "driver/cupti.hpp"
#include "protocol/worker_messages.hpp"
#include "worker/timer.hpp"

namespace ptxtune::worker {

/// The counters of a launch, or of several together.
struct CountedRange {
  driver::CounterValues values;
  double weight = 1;
};

/// A run's metrics. Shares are means by weighted time, and bytes are weighted sums.
std::map<std::string, double> metrics_of(const std::vector<CountedRange>& ranges);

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
