#include "worker/wattmeter.hpp"

#include <algorithm>
#include <cmath>
#include <thread>
#include <vector>

#include "base/clock.hpp"
#include "stats/summary.hpp"

namespace ptxtune::worker {
namespace {

constexpr double kSettlingS = 0.03;
constexpr double kBetweenReadingsS = 0.0005;
constexpr double kLongestStandstillS = 2;
/// A stretch may end this much short, so that a step that is due at its very end counts.
constexpr double kShortfall = 0.9;
/// A step this far from the median power is not believed. After so many times the stretch, the power really varies.
constexpr double kStrayShare = 0.03;
constexpr double kMostStretches = 3;

struct CounterReading {
  Clock::time_point at;
  std::uint64_t used_mj = 0;
};

/// The first that differs from `last`.
std::optional<CounterReading> await_step(const driver::Nvml& nvml, const CounterReading& last) {
  while (seconds_since(last.at) < kLongestStandstillS) {
    std::this_thread::sleep_for(Seconds(kBetweenReadingsS));
    const Clock::time_point now = Clock::now();
    const std::optional<std::uint64_t> used_mj = nvml.energy_mj();
    if (!used_mj || *used_mj < last.used_mj) break;
    if (*used_mj > last.used_mj) return CounterReading{now, *used_mj};
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> watts_over(std::span<const CounterStep> steps, double seconds, Load load) {
  if (steps.empty()) return std::nullopt;
  std::vector<double> powers(steps.size());
  std::ranges::transform(steps, powers.begin(), [](const CounterStep& one) { return one.joules / one.seconds; });
  const double usual = stats::median(powers);
  CounterStep all;
  CounterStep believed;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const CounterStep& step = steps[i];
    all = {all.joules + step.joules, all.seconds + step.seconds};
    if (load == Load::kVarying || std::abs(powers[i] / usual - 1) <= kStrayShare)
      believed = {believed.joules + step.joules, believed.seconds + step.seconds};
  }
  if (believed.seconds >= kShortfall * seconds) return believed.joules / believed.seconds;
  return all.seconds >= kMostStretches * seconds ? std::optional(all.joules / all.seconds) : std::nullopt;
}

Wattmeter::Wattmeter(const driver::Nvml& nvml, double seconds, Load load)
    : watts_(std::async(std::launch::async, [this, &nvml, seconds, load] { return watch(nvml, seconds, load); })) {}

bool Wattmeter::has_ended() const { return watts_.wait_for(Seconds(0)) == std::future_status::ready; }

std::optional<double> Wattmeter::watch(const driver::Nvml& nvml, double seconds, Load load) {
  const Clock::time_point settled = after(kSettlingS);
  std::optional last = CounterReading{Clock::now(), nvml.energy_mj().value_or(0)};
  do last = await_step(nvml, *last);
  while (last && last->at < settled);
  has_begun_ = true;
  for (std::vector<CounterStep> steps; last;) {
    const std::optional<CounterReading> next = await_step(nvml, *last);
    if (!next) break;
    steps.push_back({static_cast<double>(next->used_mj - last->used_mj) / 1e3, Seconds(next->at - last->at).count()});
    if (const std::optional<double> watts = watts_over(steps, seconds, load)) return watts;
    last = next;
  }
  return std::nullopt;
}

}  // namespace ptxtune::worker
