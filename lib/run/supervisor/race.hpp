#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/verdicts.hpp"

/// The race: picking the fastest of candidates that differ by less than the GPU's speed drifts.
///
/// Every candidate was first sampled briefly, whenever its code was ready. Those samples come from different moments,
/// so they only decide who enters: up to 128 contenders within kContenderFactor of the best.
///
/// - In the heats, contenders take turns of a few samples, about 2.5 ms each, so that drift falls on all alike. Each
///   round starts with another one. After each round, those that are clearly_slower() than the leader drop out.
/// - The final gives up to kMostFinalists fresh samples, in the same way. The lowest of many noisy medians is too low,
///   so the samples that chose a winner never supply its time. If the final shows another to be faster, it has become a
///   heat, and a second final is run.
/// - Among finalists within 1% of the fastest, `start` wins, or else the first in the field. So equal kernels, which
///   may round differently, have the same winner in every run.
/// - Then the finalists are audited. If one falls, the race starts again, since it may have pushed others out.
///
/// `repeats` bounds a candidate's samples over all stages; of those left after the brief ones, 3/7 go to the final. A
/// stage also ends when its medians are settled, or after three rounds and a second. All take the same batch size,
/// because that changes what a sample includes. race_rules.hpp has the statistics; a Track supplies samples and the
/// clock, so that tests can script both.
namespace ptxtune::supervisor {

/// Where a race is run. A call that fails a candidate has made that its verdict.
class Track {
 public:
  struct Turn {
    std::vector<double> times_ms;
    std::uint32_t batch = 1;  ///< Less than was asked for when the candidate cannot be batched so.
    std::optional<Clocks> clocks;
  };

  virtual ~Track() = default;
  virtual std::optional<Turn> sample(Verdict& candidate, std::uint32_t samples, std::uint32_t batch) = 0;
  /// Comes some time before recheck(), so that slow preparations can begin.
  virtual void expect_audit(const Verdict& /*candidate*/) {}
  /// Audits a finalist; the `leader` wins if it passes.
  virtual bool recheck(Verdict& candidate, bool leader) = 0;
  /// Seconds from any fixed moment.
  virtual double now() = 0;
  virtual bool out_of_budget() = 0;
};

/// How large a race may be.
struct RaceLimits {
  std::size_t contenders = 128;
  double stage_seconds = 1;  ///< After its fewest rounds, a stage ends once it has taken this long.
  double drift = 1;          ///< The factor by which the GPU's speed is known to have moved among the first samples.

  /// A race that fits in this time with its audits.
  static RaceLimits within(double seconds);
};

/// Picks the winner among candidates that have been sampled briefly, and leaves the finalists' fresh samples in their
/// verdicts. Under `fixed` stopping all the close ones are only measured again, interleaved. Empty when none is right.
std::optional<std::string> race(const std::vector<Verdict*>& field, const MeasureSettings& settings, Track& track,
                                RaceLimits limits = {}, const std::optional<std::string>& start = std::nullopt);

}  // namespace ptxtune::supervisor
