#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "input/json_node.hpp"

namespace ptxtune {

/// Clocks that differ by no more than this count as equal.
inline constexpr double kSameClockFraction = 0.02;

/// Why the GPU's clock is not higher. Each value is the number of its bit in NVML's mask.
enum class ClockReason {
  kIdle,
  kApplicationClocks,
  kPowerCap,
  kHardwareSlowdown,
  kSyncBoost,
  kSoftwareThermal,
  kHardwareThermal,
  kPowerBrake,
  kDisplayClocks,
};

/// The GPU's clocks while some samples were taken.
struct Clocks {
  std::uint32_t sm_mhz = 0;  ///< The mean of the readings.
  std::uint32_t sm_min_mhz = 0;
  std::uint32_t sm_max_mhz = 0;
  std::uint32_t memory_mhz = 0;  ///< 0 where it could not be read.
  std::set<ClockReason> reasons;
  bool operator==(const Clocks&) const = default;

  /// True when heat or the power supply forced the clock down, unlike a setting or the power cap.
  [[nodiscard]] bool in_distress() const;
  /// "1584 MHz (power cap)". The memory's clock is named where `other` has another.
  [[nodiscard]] std::string text(const Clocks& other) const;
};

/// Also true when either is 0.
bool same_clock(double a_mhz, double b_mhz);
bool same_clocks(const Clocks& a, const Clocks& b);

/// Sums up readings.
class ClockTally {
 public:
  void add(const std::optional<Clocks>& clocks);
  [[nodiscard]] std::optional<Clocks> result() const;

 private:
  Clocks extremes_;
  double sm_sum_ = 0;
  double memory_sum_ = 0;
  double count_ = 0;
};

Json as_json(const Clocks& clocks);
Clocks read_clocks(const JsonNode& node);

}  // namespace ptxtune
