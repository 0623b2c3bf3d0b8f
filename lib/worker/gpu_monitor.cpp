#include "worker/gpu_monitor.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace ptxtune::worker {
namespace {

constexpr double kIdleS = 1;
constexpr double kWakeUpS = 0.02;
constexpr double kBetweenLooksS = 0.01;
constexpr double kThrottledBelow = 0.75;
/// Once this many retakes have not helped, samples are flagged at once until conditions are good again.
constexpr int kMostRetakes = 5;
/// Readings are at least this far apart, and take at most a fiftieth of the time.
constexpr double kReadingIntervalS = 0.05;
constexpr double kReadingShare = 0.02;

}  // namespace

void GpuMonitor::warm_up(double seconds) {
  inspector_.stay_busy(seconds);
  last_busy_ = Clock::now();
}

void GpuMonitor::begin_warming_up(double seconds) {
  warm_at_ = after(seconds);
  while (Clock::now() < warm_at_) {
    warm_up(kBetweenLooksS);
    const driver::GpuState state = nvml_.state();
    if (state.sm_clock_mhz > 0 && state.sm_clock_mhz >= state.max_sm_clock_mhz) return;
  }
}

void GpuMonitor::finish_warming_up() {
  if (const double left_s = -seconds_since(warm_at_); left_s > 0) warm_up(left_s);
}

std::vector<std::string> GpuMonitor::flags(std::uint32_t own_workers) {
  const Clock::time_point start = Clock::now();
  if (start < next_reading_) return last_flags_;
  const driver::GpuState state = nvml_.state();
  next_reading_ = after(std::clamp(seconds_since(start) / kReadingShare, kReadingIntervalS, 1.0));
  last_flags_.clear();
  const bool slow_clock = state.sm_clock_mhz > 0 && state.sm_clock_mhz < kThrottledBelow * state.max_sm_clock_mhz;
  if (slow_clock || state.slowed_down) last_flags_.emplace_back("throttled");
  // Counted, not matched by process ID, which NVML gives in the host's namespace.
  if (state.compute_processes > own_workers) last_flags_.emplace_back("shared_gpu");
  if (!last_flags_.empty()) {
    log::debug("SM clock {} of {} MHz; {} processes, {} ours", state.sm_clock_mhz, state.max_sm_clock_mhz,
               state.compute_processes, own_workers);
  }
  return last_flags_;
}

std::vector<std::string> GpuMonitor::sample(std::uint32_t own_workers, const std::function<void()>& take) {
  if (seconds_since(last_busy_) > kIdleS) warm_up(kWakeUpS);
  while (true) {
    take();
    last_busy_ = Clock::now();
    std::vector<std::string> found = flags(own_workers);
    if (found.empty()) retakes_in_a_row_ = 0;
    if (found.empty() || retakes_in_a_row_ == kMostRetakes) return found;
    ++retakes_in_a_row_;
    warm_up(kWakeUpS);
    next_reading_ = {};
  }
}

}  // namespace ptxtune::worker
