#pragma once

#include <cstddef>

#include "worker/hold.hpp"
#include "worker/inspector.hpp"

namespace ptxtune::worker {

/// What the time between two events holds besides its kernels. It is found with empty kernels, whose own time is
/// taken to be what each adds to a graph.
class LaunchCosts {
 public:
  LaunchCosts(driver::Stream& stream, Hold& hold, Inspector& inspector);

  /// Of so many launches and fills on a stream, which took `ms` between their events. What a fill costs beyond the
  /// smallest one stays in, so that a configuration which needs large ones pays for them.
  [[nodiscard]] double kernels_ms(double ms, std::size_t launches, std::size_t fills) const;

 private:
  double kernel_ms_ = 0;
  double first_ms_ = 0;    ///< The events, and the wait for the first kernel.
  double further_ms_ = 0;  ///< The gap before each other one.
  double fill_ms_ = 0;
};

}  // namespace ptxtune::worker
