#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "report/standings.hpp"

/// What hardware counters say of the winner and the start.
namespace ptxtune::report {

inline constexpr std::array kShownCounters{counters::kDramBytes, counters::kDram,     counters::kL2,
                                           counters::kL1,        counters::kSm,       counters::kMath,
                                           counters::kActive,    counters::kOccupancy};

inline bool has_counters(const Verdict& verdict) { return metric_of(verdict, counters::kLimit).has_value(); }

/// What bounds it, and the most that is left to gain. Empty without counters.
std::string bound_text(const Verdict& verdict);

/// The counters that moved most. Empty unless both have counters, and are two.
std::string change_from_start_text(const Verdict& start, const Verdict& winner);

/// Operations a second against operations for each byte that DRAM moved.
struct Roofline {
  struct Point {
    std::string name;
    double flops_per_byte = 0;
    double gflop_per_s = 0;
  };
  std::vector<Point> points;
  double gb_per_s = 0;
  /// What the busiest arithmetic units would give if they never waited. So it fits whatever type the kernel computes
  /// in.
  double gflop_per_s = 0;
};

/// Nothing unless the winner has counters, and the work its operations.
std::optional<Roofline> roofline_of(const Verdicts& verdicts, const Standings& standings);

}  // namespace ptxtune::report
