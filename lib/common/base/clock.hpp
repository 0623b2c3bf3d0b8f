#pragma once

#include <chrono>

namespace ptxtune {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline Clock::time_point after(double seconds, Clock::time_point start = Clock::now()) {
  return start + std::chrono::duration_cast<Clock::duration>(Seconds(seconds));
}
inline double seconds_since(Clock::time_point start) { return Seconds(Clock::now() - start).count(); }

}  // namespace ptxtune
