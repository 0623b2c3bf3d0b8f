#include "diff/conditions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/words.hpp"

namespace ptxtune::report {

bool Conditions::compares_clocks(const TimedPair& pair) const {
  return pair.before->clocks && pair.after->clocks && before_.name == after_.name;
}

Leeway Conditions::leeway(const TimedPair& pair) const {
  Leeway leeway;
  if (compares_clocks(pair) && !same_clocks(pair.before->clocks.value(), pair.after->clocks.value())) {
    const Clocks& was = pair.before->clocks.value();
    const Clocks& now = pair.after->clocks.value();
    // A kernel's time follows one of the clocks wholly, partly or not at all.
    const auto shift = [](double old_mhz, double new_mhz) {
      return old_mhz > 0 && new_mhz > 0 ? std::log(old_mhz / new_mhz) : 0;
    };
    const double memory = shift(was.memory_mhz, now.memory_mhz);
    leeway = {std::min({0.0, memory, shift(was.sm_min_mhz, now.sm_max_mhz)}),
              std::max({0.0, memory, shift(was.sm_max_mhz, now.sm_min_mhz)}),
              fmt::format("the clocks differ: {} against {}", was.text(now), now.text(was))};
  }
  if (pair.before->flush != pair.after->flush) {
    // On an H100, a kernel that only reads takes a quarter longer after a flush that writes.
    const double most = std::log(1.3);
    leeway = {leeway.lo - most, leeway.hi + most,
              joined({leeway.why, "the cache was flushed in different ways"}, "; ")};
  }
  return leeway;
}

std::vector<std::string> Conditions::excuses(const TimedPair& pair, const Verdict& slower) const {
  std::vector<std::string> flags = disturbances(slower);
  if (!slower.clocks) return flags;
  std::erase(flags, kThrottledFlag);
  // With no other clock to go by, it counts as throttled when far below its peak, as it does in files without clocks.
  constexpr double kThrottledBelow = 0.75;
  const DeviceInfo& device = &slower == pair.before ? before_ : after_;
  const bool is_low = slower.clocks->in_distress() || slower.clocks->sm_mhz < kThrottledBelow * device.sm_clock_mhz;
  if (is_low && !compares_clocks(pair)) flags.emplace(flags.begin(), kThrottledFlag);
  return flags;
}

double Conditions::excusable(const TimedPair& pair) const {
  const std::optional<Clocks>& clocks = pair.after->clocks;
  if (!clocks || compares_clocks(pair) || clocks->sm_min_mhz == 0 || after_.sm_clock_mhz < clocks->sm_min_mhz) return 0;
  return std::log(static_cast<double>(after_.sm_clock_mhz) / clocks->sm_min_mhz);
}

}  // namespace ptxtune::report
