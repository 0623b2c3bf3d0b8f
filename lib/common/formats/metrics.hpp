#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "stats/summary.hpp"

/// The figures of a result. A metric's name ends in its unit, and an objective is a metric whose lowest value wins.
namespace ptxtune {

/// The median of a verdict's samples.
inline constexpr std::string_view kTimeMetric = "time_ms";

/// Of one run, and the GPU's mean power meanwhile.
inline constexpr std::string_view kEnergyMetric = "energy_mj";
inline constexpr std::string_view kPowerMetric = "power_w";

/// What hardware counters give. docs/reference/counters.md defines each.
namespace counters {
inline constexpr std::string_view kDram = "dram_percent";
inline constexpr std::string_view kL2 = "l2_percent";
inline constexpr std::string_view kL1 = "l1_percent";
inline constexpr std::string_view kSm = "sm_percent";
inline constexpr std::string_view kMath = "math_percent";
inline constexpr std::string_view kLimit = "limit_percent";
inline constexpr std::string_view kActive = "active_percent";
inline constexpr std::string_view kOccupancy = "occupancy_percent";
inline constexpr std::string_view kDramBytes = "dram_bytes";
}  // namespace counters

/// What a run can be told to rank by.
enum class Objective { kTime, kEnergy };
constexpr std::string_view metric_for(Objective objective) {
  return objective == Objective::kEnergy ? kEnergyMetric : kTimeMetric;
}

struct Metric {
  std::string name;
  std::string label;        ///< "time".
  std::string unit;         ///< "ms".
  bool is_counter = false;  ///< Only the winner and the start have it.
};

/// A metric that this release does not know has its name for a label, and no unit but the one in that name.
Metric describe_metric(std::string_view name);

/// A verdict's metrics other than its time, which has one home: the summary of its samples.
class Metrics {
 public:
  using ByName = std::map<std::string, stats::Estimate, std::less<>>;

  /// Throws std::invalid_argument for kTimeMetric. A figure that is not finite counts as not measured.
  void set(std::string name, const stats::Estimate& estimate);
  void set(std::string name, double value) { set(std::move(name), {value, value, value}); }
  void erase(std::string_view name) { by_name_.erase(std::string(name)); }
  [[nodiscard]] const ByName& by_name() const { return by_name_; }
  bool operator==(const Metrics&) const = default;

 private:
  ByName by_name_;
};

}  // namespace ptxtune
