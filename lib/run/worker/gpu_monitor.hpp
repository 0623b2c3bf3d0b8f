#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "driver/nvml.hpp"
#include "formats/clocks.hpp"
#include "protocol/heartbeat.hpp"
#include "worker/inspector.hpp"

namespace ptxtune::worker {

/// Reads the clocks while samples are taken, and watches for what spoils them: a GPU that has idled, one in distress,
/// another user of the card.
class GpuMonitor {
 public:
  struct Conditions {
    std::optional<Clocks> clocks;
    bool shared = false;
  };
  /// Takes samples, and calls its argument as each one ends.
  using Take = std::function<void(const std::function<void()>&)>;

  GpuMonitor(const driver::Nvml& nvml, Inspector& inspector) : nvml_(nvml), inspector_(inspector) {}

  /// Keeps the GPU busy for this long, or only until NVML shows its top clock. The rest is left to finish_warming_up().
  void begin_warming_up(double seconds);
  /// For samples that may choose a winner. Whatever ran in the meantime has warmed the GPU too.
  void finish_warming_up();
  /// Programs that have ended may take a moment to leave the GPU. The next samples wait for that.
  void expect_leavers() { has_leavers_ = true; }
  /// Calls `take`, after waking an idle GPU, and again a bounded number of times while conditions are bad. Returns
  /// those of the last taking.
  Conditions sample(std::uint32_t own_workers, const Take& take);

 private:
  void warm_up(double seconds);
  /// False when the last reading is too recent for another.
  bool read();
  void see_leavers_out(std::uint32_t own_workers);
  Conditions watch(std::uint32_t own_workers, const Take& take);

  const driver::Nvml& nvml_;
  Inspector& inspector_;
  Clock::time_point last_busy_ = Clock::now();
  Clock::time_point warm_at_;
  Clock::time_point next_reading_;
  driver::GpuState state_;
  std::uint32_t top_mhz_ = 0;  ///< The highest clock of any samples so far.
  int retakes_in_a_row_ = 0;
  bool has_leavers_ = false;
  std::uint32_t strangers_ = 0;  ///< The processes that stayed when leavers were last waited for.
};

}  // namespace ptxtune::worker
