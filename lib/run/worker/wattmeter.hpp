#pragma once

#include <atomic>
#include <future>
#include <optional>
#include <span>

#include "driver/nvml.hpp"

namespace ptxtune::worker {

/// What the energy counter gained from one of its steps to the next.
struct CounterStep {
  double joules = 0;
  double seconds = 0;
};

/// What the work under a meter does to the power.
enum class Load {
  kSteady,  ///< It repeats many times in a step, so a step that is unlike the others was misread.
  kVarying,
};

/// The mean power of the steps that can be believed. Nothing while those cover less than about `seconds`.
std::optional<double> watts_over(std::span<const CounterStep> steps, double seconds, Load load);

/// The GPU's mean power over a stretch of time, read on a thread of its own while the caller keeps the GPU busy.
///
/// The energy counter moves in steps, 100 ms apart on an H100. Two readings at chance moments would miss up to a step
/// at each end. So the meter watches the counter, and measures from one step to another. The first step, which holds
/// some of the work before, is left out. A reading is now and then held up by tens of milliseconds, which puts its step
/// at the wrong moment; see Load.
class Wattmeter {
 public:
  /// Starts at once, and measures over about `seconds`.
  Wattmeter(const driver::Nvml& nvml, double seconds, Load load);

  /// True from the step at which the measured stretch begins.
  [[nodiscard]] bool has_begun() const { return has_begun_; }
  [[nodiscard]] bool has_ended() const;
  /// Waits for the end. Nothing where the counter cannot be read, or stands still.
  std::optional<double> watts() { return watts_.get(); }

 private:
  std::optional<double> watch(const driver::Nvml& nvml, double seconds, Load load);

  std::atomic<bool> has_begun_ = false;
  std::future<std::optional<double>> watts_;
};

}  // namespace ptxtune::worker
