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

struct Metric {
  std::string name;
  std::string label;  ///< "time".
  std::string unit;   ///< "ms".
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
  [[nodiscard]] const ByName& by_name() const { return by_name_; }
  bool operator==(const Metrics&) const = default;

 private:
  ByName by_name_;
};

}  // namespace ptxtune
