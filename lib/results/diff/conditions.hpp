#pragma once

#include <string>
#include <vector>

#include "diff/noise.hpp"

/// What the machine's state may have done to the ratio of two times.
namespace ptxtune::report {

/// The part of a ratio's logarithm that unlike conditions could explain.
struct Leeway {
  double lo = 0;
  double hi = 0;
  std::string why;  ///< Empty when the conditions are alike.
};

class Conditions {
 public:
  Conditions(const DeviceInfo& before, const DeviceInfo& after) : before_(before), after_(after) {}

  [[nodiscard]] Leeway leeway(const TimedPair& pair) const;
  /// The flags that may explain why this one of the pair was slower, by any amount.
  [[nodiscard]] std::vector<std::string> excuses(const TimedPair& pair, const Verdict& slower) const;
  /// How much of a slow-down's logarithm those excuses of the new run put down to a recorded clock.
  [[nodiscard]] double excusable(const TimedPair& pair) const;

 private:
  [[nodiscard]] bool compares_clocks(const TimedPair& pair) const;

  const DeviceInfo& before_;
  const DeviceInfo& after_;
};

}  // namespace ptxtune::report
