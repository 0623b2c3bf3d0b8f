#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <memory>
#include <optional>

#include "base/clock.hpp"

namespace ptxtune {

/// Shares `--budget` out, so that the race and the writing of files fit inside it. `tune` and the runner both follow
/// it. Each stage ends when a share of the budget is left, or some seconds if those are fewer.
class Budget {
 public:
  explicit Budget(std::optional<double> seconds, Clock::time_point start = Clock::now())
      : seconds_(seconds), start_(start) {}

  /// A sweep has an audit for each problem and its probes to come, and the runner reckons what those will take; see
  /// owe(). The stages end so much sooner.
  [[nodiscard]] Budget for_problems(std::size_t problems) const {
    Budget own = *this;
    if (problems == 1) return own;
    const auto count = static_cast<double>(problems);
    own.racing_end_ = leaving(0.06, 0.45);
    own.candidates_end_ = leaving(0.09, 1.5 + 0.4 * count);
    own.exploring_end_ = leaving(0.12, 2 + 0.5 * count);
    return own;
  }
  /// Sets the seconds that the steps which are never cut short still need. It holds for every copy.
  void owe(double seconds) const { *owed_ = seconds; }
  /// The same, but racing ends after this share of the time that is left for it.
  [[nodiscard]] Budget with_racing_share(double share) const {
    Budget own = *this;
    own.share_end_ = elapsed() + share * racing_seconds();
    return own;
  }

  [[nodiscard]] double elapsed() const { return seconds_since(start_); }
  [[nodiscard]] std::optional<Clock::time_point> deadline() const {
    return seconds_ ? std::optional(after(*seconds_, start_)) : std::nullopt;
  }
  /// Infinite without a budget.
  [[nodiscard]] double racing_seconds() const {
    return std::max(std::min(racing_end_ - *owed_, share_end_) - elapsed(), 0.0);
  }

  /// Once false, a sweep's search measures only what its table of kernels still needs.
  [[nodiscard]] bool allows_exploring() const { return elapsed() < sooner(exploring_end_); }
  [[nodiscard]] bool allows_new_candidate() const { return elapsed() < sooner(candidates_end_); }
  [[nodiscard]] bool allows_racing() const { return racing_seconds() > 0; }
  /// Once false, even a running launch is abandoned.
  [[nodiscard]] bool allows_waiting() const { return elapsed() < waiting_end_; }

 private:
  [[nodiscard]] double leaving(double share, double at_most_s) const {
    return seconds_ ? *seconds_ - std::min(share * *seconds_, at_most_s) : HUGE_VAL;
  }

  /// However much is owed, something must be measured first.
  [[nodiscard]] double sooner(double end) const { return std::max(end - *owed_, end / 2); }

  std::optional<double> seconds_;
  Clock::time_point start_;
  double candidates_end_ = leaving(0.2, 2);
  double exploring_end_ = candidates_end_;
  double racing_end_ = leaving(0.12, 0.45);
  double waiting_end_ = leaving(0.08, 0.3);
  double share_end_ = HUGE_VAL;
  std::shared_ptr<std::atomic<double>> owed_ = std::make_shared<std::atomic<double>>(0);
};

}  // namespace ptxtune
