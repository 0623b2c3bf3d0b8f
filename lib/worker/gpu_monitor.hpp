#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "driver/nvml.hpp"
#include "protocol/heartbeat.hpp"
#include "worker/inspector.hpp"

namespace ptxtune::worker {

/// Watches for what makes samples untrustworthy: a GPU that has idled, a throttled clock, another user of the card.
class GpuMonitor {
 public:
  GpuMonitor(const driver::Nvml& nvml, Inspector& inspector) : nvml_(nvml), inspector_(inspector) {}

  /// Keeps the GPU busy for this long, or only until NVML shows its top clock. The rest is left to finish_warming_up().
  void begin_warming_up(double seconds);
  /// For samples that may choose a winner. Whatever ran in the meantime has warmed the GPU too.
  void finish_warming_up();
  /// Calls `take`, after waking an idle GPU, and again a bounded number of times while conditions are bad. Returns the
  /// flags that the last taking deserves.
  std::vector<std::string> sample(std::uint32_t own_workers, const std::function<void()>& take);

 private:
  void warm_up(double seconds);
  std::vector<std::string> flags(std::uint32_t own_workers);

  const driver::Nvml& nvml_;
  Inspector& inspector_;
  Clock::time_point last_busy_ = Clock::now();
  Clock::time_point warm_at_;
  Clock::time_point next_reading_;
  std::vector<std::string> last_flags_;
  int retakes_in_a_row_ = 0;
};

}  // namespace ptxtune::worker
