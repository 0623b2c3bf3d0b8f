#include "worker/wattmeter.hpp"

#include <algorithm>
#include <thread>

#include "base/clock.hpp"

namespace ptxtune::worker {
namespace {

constexpr double kSettlingS = 0.03;
constexpr double kBetweenReadingsS = 0.0005;
constexpr double kLongestStandstillS = 2;
/// A stretch may end this much short, so that a step that is due at its very end counts.
constexpr double kShortfall = 0.9;

struct CounterStep {
  Clock::time_point at;
  std::uint64_t used_mj = 0;
};

class CounterWatch {
 public:
  explicit CounterWatch(const driver::Nvml& nvml) : nvml_(nvml), used_mj_(nvml.energy_mj()) {}

  /// The first step after `earliest` whose moment is well known. A reading that was held up does not tell it.
  std::optional<CounterStep> step_after(Clock::time_point earliest) {
    constexpr int kMostPassedOver = 3;
    int passed_over = 0;
    for (Clock::time_point moved = Clock::now(); used_mj_ && seconds_since(moved) < kLongestStandstillS;) {
      std::this_thread::sleep_for(Seconds(kBetweenReadingsS));
      const Clock::time_point now = Clock::now();
      const std::optional<std::uint64_t> before = std::exchange(used_mj_, nvml_.energy_mj());
      const double doubt_s = seconds_since(std::exchange(last_reading_, now));
      least_doubt_s_ = std::min(least_doubt_s_, doubt_s);
      if (!used_mj_ || used_mj_ == before) continue;
      moved = now;
      if (now >= earliest && (doubt_s < 3 * least_doubt_s_ + 0.003 || ++passed_over > kMostPassedOver))
        return CounterStep{now, *used_mj_};
    }
    return std::nullopt;
  }

 private:
  const driver::Nvml& nvml_;
  Clock::time_point last_reading_ = Clock::now();
  std::optional<std::uint64_t> used_mj_;
  double least_doubt_s_ = 1;
};

}  // namespace

Wattmeter::Wattmeter(const driver::Nvml& nvml, double seconds)
    : watts_(std::async(std::launch::async, [this, &nvml, seconds] { return watch(nvml, seconds); })) {}

bool Wattmeter::has_ended() const { return watts_.wait_for(Seconds(0)) == std::future_status::ready; }

std::optional<double> Wattmeter::watch(const driver::Nvml& nvml, double seconds) {
  CounterWatch counter(nvml);
  const std::optional<CounterStep> first = counter.step_after(after(kSettlingS));
  has_begun_ = true;
  if (!first) return std::nullopt;
  const std::optional<CounterStep> last = counter.step_after(after(kShortfall * seconds, first->at));
  if (!last || last->used_mj < first->used_mj) return std::nullopt;
  return static_cast<double>(last->used_mj - first->used_mj) / 1e3 / Seconds(last->at - first->at).count();
}

}  // namespace ptxtune::worker
