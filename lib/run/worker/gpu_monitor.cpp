#include "worker/gpu_monitor.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/log.hpp"

namespace ptxtune::worker {
namespace {

constexpr double kIdleS = 1;
constexpr double kWakeUpS = 0.02;
constexpr double kBetweenLooksS = 0.01;
constexpr double kLongestLeavingS = 2;
/// A clock this far below that of earlier samples may come back if it is given a moment.
constexpr double kRetakenBelow = 0.75;
/// Once this many retakes have not helped, samples are flagged at once until conditions are good again.
constexpr int kMostRetakes = 5;
/// Readings are at least this far apart, and take at most a fiftieth of the time.
constexpr double kReadingIntervalS = 0.02;
constexpr double kReadingShare = 0.02;

std::optional<Clocks> clocks_of(const driver::GpuState& state) {
  if (state.sm_clock_mhz == 0) return std::nullopt;
  Clocks clocks{state.sm_clock_mhz, state.sm_clock_mhz, state.sm_clock_mhz, state.memory_clock_mhz};
  for (unsigned bit = 0; bit <= static_cast<unsigned>(ClockReason::kDisplayClocks); ++bit) {
    if ((state.clock_reasons >> bit & 1U) != 0) clocks.reasons.insert(static_cast<ClockReason>(bit));
  }
  return clocks;
}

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

bool GpuMonitor::read() {
  const Clock::time_point start = Clock::now();
  if (start < next_reading_) return false;
  state_ = nvml_.state();
  next_reading_ = after(std::clamp(seconds_since(start) / kReadingShare, kReadingIntervalS, 1.0));
  return true;
}

void GpuMonitor::see_leavers_out(std::uint32_t own_workers) {
  const auto others = [&] { return std::max(nvml_.state().compute_processes, own_workers) - own_workers; };
  std::uint32_t left = others();
  for (const Clock::time_point end = after(kLongestLeavingS); left > strangers_ && Clock::now() < end; left = others())
    std::this_thread::sleep_for(Seconds(kBetweenLooksS));
  strangers_ = left;
  next_reading_ = {};
}

GpuMonitor::Conditions GpuMonitor::watch(std::uint32_t own_workers, const Take& take) {
  ClockTally tally;
  std::uint32_t processes = 0;
  const auto note = [&] {
    tally.add(clocks_of(state_));
    processes = std::max(processes, state_.compute_processes);
  };
  take([&] {
    if (read()) note();
  });
  if (!tally.result()) note();
  last_busy_ = Clock::now();
  // Counted, not matched by process ID, which NVML gives in the host's namespace.
  if (processes > own_workers) log::debug("{} processes on the GPU, {} ours", processes, own_workers);
  return {tally.result(), processes > own_workers};
}

GpuMonitor::Conditions GpuMonitor::sample(std::uint32_t own_workers, const Take& take) {
  if (std::exchange(has_leavers_, false)) see_leavers_out(own_workers);
  if (seconds_since(last_busy_) > kIdleS) warm_up(kWakeUpS);
  while (true) {
    Conditions found = watch(own_workers, take);
    const Clocks clocks = found.clocks.value_or(Clocks{});
    top_mhz_ = std::max(top_mhz_, clocks.sm_mhz);
    // A power cap would only set in again, and retaking would favour the moments when it had not.
    const bool has_sunk = clocks.sm_mhz < kRetakenBelow * top_mhz_ && !clocks.reasons.contains(ClockReason::kPowerCap);
    const bool is_bad = found.shared || clocks.in_distress() || has_sunk;
    if (!is_bad) retakes_in_a_row_ = 0;
    if (!is_bad || retakes_in_a_row_ == kMostRetakes) return found;
    ++retakes_in_a_row_;
    warm_up(kWakeUpS);
    next_reading_ = {};
  }
}

}  // namespace ptxtune::worker
