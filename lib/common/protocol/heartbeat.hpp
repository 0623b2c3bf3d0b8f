#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/clock.hpp"

namespace ptxtune::worker {

/// How long each side looks for the other's next message before it sleeps.
inline constexpr double kEagerS = 0.001;

enum class Activity : std::uint8_t { kStarting, kLoading, kCopying, kRunning, kChecking };

/// Completes "while ...".
std::string_view describe(Activity activity);

/// The deadline for everything but a launch: 120 s, or PTXTUNE_SETUP_TIMEOUT.
double setup_timeout_s();

/// The worker's present deadline, in memory that it shares with the supervisor, so that setting one costs no message.
class Heartbeat {
 public:
  /// Maps the file, which both sides hold.
  explicit Heartbeat(int fd);
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat();

  void begin(Activity activity, double seconds = setup_timeout_s());
  void postpone(Clock::duration by);
  /// What the worker is doing, if it is past its deadline.
  [[nodiscard]] std::optional<Activity> overdue() const;

 private:
  std::atomic<std::uint64_t>* word_;  ///< The deadline in microseconds, then a byte for the activity.
};

}  // namespace ptxtune::worker
