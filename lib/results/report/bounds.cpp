#include "report/bounds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "report/figures.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

/// Below this share of every unit's peak, a kernel mostly waits. Nsight Compute draws the line there too.
constexpr double kBoundFromPercent = 60;

struct Unit {
  std::string_view metric;
  const char* name;
  const char* way_out;
};
constexpr std::array kUnits{Unit{counters::kDram, "DRAM", "moves fewer bytes"},
                            Unit{counters::kSm, "the SMs", "runs fewer instructions"},
                            Unit{counters::kL2, "L2", "reuses more of what it loads"},
                            Unit{counters::kL1, "L1 and shared memory", "keeps more in registers"}};

std::optional<double> counter_of(const Verdict& verdict, std::string_view metric) {
  const std::optional<stats::Estimate> found = metric_of(verdict, metric);
  return found ? std::optional(found->value) : std::nullopt;
}

/// Over all of the run's time, also for L1, whose metric leaves out the time in which SMs have no work.
double load_of(const Verdict& verdict, const Unit& unit) {
  const double share = unit.metric == counters::kL1 ? counter_of(verdict, counters::kActive).value_or(100) / 100 : 1;
  return counter_of(verdict, unit.metric).value_or(0) * share;
}

const Unit& busiest_unit(const Verdict& verdict) {
  return *std::ranges::max_element(kUnits, {}, [&](const Unit& unit) { return load_of(verdict, unit); });
}

std::string bound_name(const Verdict& verdict) {
  const Unit& unit = busiest_unit(verdict);
  if (load_of(verdict, unit) >= kBoundFromPercent) return unit.name;
  return counter_of(verdict, counters::kLimit) >= kBoundFromPercent ? "a different unit in each launch" : "latency";
}

/// Why a kernel that mostly waits has nothing else to do meanwhile.
std::string waiting_text(const Verdict& verdict) {
  constexpr double kLowPercent = 50;
  if (const auto active = counter_of(verdict, counters::kActive); active && *active < kLowPercent)
    return fmt::format(" The SMs have work for only {:.0f}% of the time.", *active);
  if (const auto occupancy = counter_of(verdict, counters::kOccupancy); occupancy && *occupancy < kLowPercent)
    return fmt::format(" It achieves {:.0f}% occupancy.", *occupancy);
  return "";
}

}  // namespace

std::string bound_text(const Verdict& verdict) {
  if (!has_counters(verdict)) return "";
  const double limit = counter_of(verdict, counters::kLimit).value();
  const Unit& unit = busiest_unit(verdict);
  const double load = load_of(verdict, unit);
  const std::string left =
      limit < 1 ? "over 100× may be left"
                : fmt::format("at most {:.{}f}× is left", std::max(100 / limit, 1.0), limit < 10 ? 0 : 2);
  if (load >= kBoundFromPercent)
    return fmt::format("by {}, at {:.0f}% of the peak: {}, unless it {}.", unit.name, load, left, unit.way_out);
  if (limit >= kBoundFromPercent)
    return fmt::format("by {}, at {:.0f}% of the peak on average: {}, unless it does less.", bound_name(verdict), limit,
                       left);
  return fmt::format("by latency: {} by waiting less, as its busiest unit, {}, is at {:.0f}% of the peak.{}", left,
                     unit.name, std::floor(load), waiting_text(verdict));
}

std::string change_from_start_text(const Verdict& start, const Verdict& winner) {
  constexpr double kNotablePoints = 10;
  constexpr double kNotableFactor = 1.25;
  constexpr double kNotableBytes = 1e5;
  if (&start == &winner || !has_counters(start) || !has_counters(winner)) return "";
  std::vector<std::string> changes;
  for (const std::string_view name : kShownCounters) {
    const double was = counter_of(start, name).value_or(0);
    const double now = counter_of(winner, name).value_or(0);
    const Metric metric = describe_metric(name);
    if (name != counters::kDramBytes && std::abs(now - was) >= kNotablePoints) {
      changes.push_back(fmt::format("{} {:.0f}% → {:.0f}%", metric.label, was, now));
    } else if (std::abs(now - was) >= kNotableBytes && std::max(was, now) >= kNotableFactor * std::min(was, now)) {
      changes.push_back(fmt::format("{} {} → {}", metric.label, figure_text(metric, was), figure_text(metric, now)));
    }
  }
  return fmt::format("{} bound by {}; {}", bound_name(start) == bound_name(winner) ? "also" : "it was",
                     bound_name(start), changes.empty() ? "no counter moved much" : joined(changes, ", "));
}

std::optional<Roofline> roofline_of(const Verdicts& verdicts, const Standings& standings) {
  constexpr double kSectorBytes = 32;
  Roofline roofline{.gb_per_s = verdicts.device.memory_bandwidth_gbs};
  const auto add = [&](const char* name, const Verdict* verdict) {
    const auto bytes = verdict != nullptr ? counter_of(*verdict, counters::kDramBytes) : std::nullopt;
    const double rate = bytes ? rates_of(verdicts, *verdict).gflop_per_s.value_or(0) : 0;
    if (!bytes || rate <= 0) return;
    const double flops = rate * verdict->summary.value().median_ms * 1e6;
    roofline.points.push_back({name, flops / std::max(*bytes, kSectorBytes), rate});
    // Operations on integers use none of those units.
    const double math = counter_of(*verdict, counters::kMath).value_or(0);
    const double percent = math > 0 ? math : counter_of(*verdict, counters::kSm).value_or(0);
    roofline.gflop_per_s = std::max(roofline.gflop_per_s, percent > 0 ? rate * 100 / percent : rate);
  };
  add("winner", standings.winner);
  if (roofline.points.empty() || roofline.gb_per_s <= 0) return std::nullopt;
  if (standings.start != standings.winner) add("start", standings.start);
  return roofline;
}

}  // namespace ptxtune::report
