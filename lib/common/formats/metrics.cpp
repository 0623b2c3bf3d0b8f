#include "formats/metrics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace ptxtune {

Metric describe_metric(std::string_view name) {
  const auto counter = [](std::string_view id, const char* label, const char* unit = "%") {
    return Metric{std::string(id), label, unit, true};
  };
  static const std::array known{
      Metric{std::string(kTimeMetric), "time", "ms"},
      Metric{std::string(kEnergyMetric), "energy", "mJ"},
      Metric{std::string(kPowerMetric), "power", "W"},
      counter(counters::kDram, "DRAM"),
      counter(counters::kL2, "L2"),
      counter(counters::kL1, "L1"),
      counter(counters::kSm, "SM"),
      counter(counters::kMath, "math"),
      counter(counters::kLimit, "busiest unit"),
      counter(counters::kActive, "SMs active"),
      counter(counters::kOccupancy, "achieved occupancy"),
      counter(counters::kDramBytes, "DRAM traffic", "B"),
  };
  const auto* const found = std::ranges::find(known, name, &Metric::name);
  return found != known.end() ? *found : Metric{std::string(name), std::string(name), ""};
}

void Metrics::set(std::string name, const stats::Estimate& estimate) {
  if (name == kTimeMetric) throw std::invalid_argument("a verdict's time is the median in its summary");
  if (std::isfinite(estimate.value) && std::isfinite(estimate.hi - estimate.lo)) {
    by_name_.insert_or_assign(std::move(name), estimate);
  } else {
    by_name_.erase(name);
  }
}

}  // namespace ptxtune
