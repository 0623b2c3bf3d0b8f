#include "formats/clocks.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "formats/wire.hpp"

namespace ptxtune {

bool Clocks::in_distress() const {
  return std::ranges::any_of(reasons, [](ClockReason reason) {
    return reason == ClockReason::kHardwareSlowdown || reason == ClockReason::kSoftwareThermal ||
           reason == ClockReason::kHardwareThermal || reason == ClockReason::kPowerBrake;
  });
}

std::string Clocks::text(const Clocks& other) const {
  std::vector<std::string> remarks;
  if (!same_clock(sm_min_mhz, sm_max_mhz)) remarks.push_back(fmt::format("{} to {}", sm_min_mhz, sm_max_mhz));
  if (!same_clock(memory_mhz, other.memory_mhz)) remarks.push_back(fmt::format("memory {} MHz", memory_mhz));
  for (const ClockReason reason : reasons) std::ranges::replace(remarks.emplace_back(wire::word_for(reason)), '_', ' ');
  return fmt::format("{} MHz", sm_mhz) + (remarks.empty() ? "" : fmt::format(" ({})", fmt::join(remarks, ", ")));
}

bool same_clock(double a_mhz, double b_mhz) {
  return a_mhz <= 0 || b_mhz <= 0 || std::abs(a_mhz - b_mhz) <= kSameClockFraction * std::max(a_mhz, b_mhz);
}

bool same_clocks(const Clocks& a, const Clocks& b) {
  return same_clock(a.sm_mhz, b.sm_mhz) && same_clock(a.memory_mhz, b.memory_mhz);
}

void ClockTally::add(const std::optional<Clocks>& clocks) {
  if (!clocks) return;
  extremes_.sm_min_mhz = count_ > 0 ? std::min(extremes_.sm_min_mhz, clocks->sm_min_mhz) : clocks->sm_min_mhz;
  extremes_.sm_max_mhz = std::max(extremes_.sm_max_mhz, clocks->sm_max_mhz);
  extremes_.reasons.insert(clocks->reasons.begin(), clocks->reasons.end());
  sm_sum_ += clocks->sm_mhz;
  memory_sum_ += clocks->memory_mhz;
  ++count_;
}

std::optional<Clocks> ClockTally::result() const {
  if (count_ == 0) return std::nullopt;
  Clocks all = extremes_;
  all.sm_mhz = static_cast<std::uint32_t>(std::lround(sm_sum_ / count_));
  all.memory_mhz = static_cast<std::uint32_t>(std::lround(memory_sum_ / count_));
  return all;
}

Json as_json(const Clocks& clocks) {
  JsonObject object;
  object.add("sm_mhz", clocks.sm_mhz).add("sm_min_mhz", clocks.sm_min_mhz).add("sm_max_mhz", clocks.sm_max_mhz);
  object.add("memory_mhz", clocks.memory_mhz).add_list("reasons", clocks.reasons, wire::word_for<ClockReason>);
  return object.take();
}

Clocks read_clocks(const JsonNode& node) {
  const JsonNode mean = node.at("sm_mhz");
  const auto mhz = mean.as<std::uint32_t>();
  Clocks clocks{.sm_mhz = mhz, .sm_min_mhz = mhz, .sm_max_mhz = mhz};
  node.read("sm_min_mhz", clocks.sm_min_mhz);
  node.read("sm_max_mhz", clocks.sm_max_mhz);
  if (clocks.sm_min_mhz == 0 || clocks.sm_min_mhz > mhz || mhz > clocks.sm_max_mhz)
    mean.fail("it must be above 0, and lie between `sm_min_mhz` and `sm_max_mhz`");
  node.read("memory_mhz", clocks.memory_mhz);
  clocks.reasons = wire::read_known_words<ClockReason>(node, "reasons");
  return clocks;
}

}  // namespace ptxtune
