#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/verdicts.hpp"

namespace ptxtune::supervisor {

/// Where a race is run. A call that fails a candidate has made that its verdict.
class Track {
 public:
  struct Turn {
    std::vector<double> times_ms;
    std::uint32_t batch = 1;  ///< Less than was asked for when the candidate cannot be batched so.
  };

  virtual ~Track() = default;
  virtual std::optional<Turn> sample(Verdict& candidate, std::uint32_t samples, std::uint32_t batch) = 0;
  /// Audits a finalist; the `leader` wins if it passes.
  virtual bool recheck(Verdict& candidate, bool leader) = 0;
  /// Seconds from any fixed moment.
  virtual double now() = 0;
  virtual bool out_of_budget() = 0;
};

/// Picks the winner among candidates that have been sampled briefly, and leaves the finalists' fresh samples in their
/// verdicts. Under `fixed` stopping the close ones are only measured again, interleaved. Empty when none is right.
std::optional<std::string> race(const std::vector<Verdict*>& field, const MeasureSettings& settings, Track& track);

}  // namespace ptxtune::supervisor
