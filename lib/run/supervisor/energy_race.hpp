#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "protocol/worker_messages.hpp"

/// The race for the least energy, among candidates that have been timed.
///
/// A figure of energy takes a loop of some tenths of a second, as long as a hundred candidates take to time. So:
///
/// - Time chooses the contenders. From the fastest on, one contends while it could still win at a power well below any
///   that was seen.
/// - The fastest loops first, until the GPU's temperature is steady. A hot chip leaks more.
/// - In the heat, each contender has one short loop.
/// - Those that tie with the lowest, and `start`, then take turns at longer loops. Only these give their figures. After
///   three rounds, one that no longer ties drops out.
///
/// first_of_fastest() names the winner, so a difference within the noise never decides.
namespace ptxtune::supervisor {

/// Where the loops are run.
class EnergyTrack {
 public:
  virtual ~EnergyTrack() = default;
  /// Reads the counter over this long. Nothing when the candidate failed, which is then its verdict.
  virtual std::optional<worker::Draw> loop(Verdict& candidate, double seconds) = 0;
  /// Seconds from any fixed moment.
  virtual double now() = 0;
};

/// The mean of these loops, but for one that strays, with its 95% interval.
stats::Estimate energy_of(std::span<const worker::Draw> all);

/// Those whose time lets them contend at all, the fastest first.
std::vector<Verdict*> within_reach(const std::vector<Verdict*>& field);

/// Sets the energy and power of the contenders, in about `seconds`. One that has them already skips the heat. However
/// short the time, the fastest and `start` get a loop.
void race_for_energy(const std::vector<Verdict*>& field, const std::optional<std::string>& start, EnergyTrack& track,
                     double seconds);

/// The contenders that lack a figure, as there was no time for them.
std::size_t left_out_of_energy_race(const std::vector<Verdict*>& field);

/// Gives one that had no place in the race a figure.
void measure_energy(Verdict& candidate, EnergyTrack& track);

}  // namespace ptxtune::supervisor
