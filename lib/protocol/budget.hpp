#pragma once

#include <algorithm>
#include <optional>

#include "base/clock.hpp"

namespace ptxtune {

/// Shares `--budget` out, so that the race and the writing of files fit inside it. `tune` and the runner both follow
/// it. Each stage ends when a share of the budget is left, or some seconds if those are fewer.
class Budget {
 public:
  explicit Budget(std::optional<double> seconds, Clock::time_point start = Clock::now())
      : seconds_(seconds), start_(start) {}

  [[nodiscard]] double elapsed() const { return seconds_since(start_); }
  [[nodiscard]] std::optional<Clock::time_point> deadline() const {
    return seconds_ ? std::optional(after(*seconds_, start_)) : std::nullopt;
  }
  [[nodiscard]] bool allows_new_candidate() const { return leaves(0.2, 2); }
  [[nodiscard]] bool allows_racing() const { return leaves(0.12, 0.45); }
  /// Once false, even a running launch is abandoned.
  [[nodiscard]] bool allows_waiting() const { return leaves(0.08, 0.3); }

 private:
  [[nodiscard]] bool leaves(double share, double at_most_s) const {
    return !seconds_ || elapsed() < *seconds_ - std::min(share * *seconds_, at_most_s);
  }

  std::optional<double> seconds_;
  Clock::time_point start_;
};

}  // namespace ptxtune
