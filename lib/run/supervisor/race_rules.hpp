#pragma once

#include <cstddef>
#include <span>
#include <vector>

/// The race's judgements about samples, apart from how samples are taken.
namespace ptxtune::supervisor {

/// Only a candidate whose first samples come within this factor of the best goes on. It is wide because those samples
/// were taken at different moments, between which a GPU's speed can drift by nearly as much.
inline constexpr double kContenderFactor = 1.35;

inline constexpr std::size_t kMostFinalists = 32;

/// The standard deviation over the median; 0 for fewer than two samples.
double relative_spread(std::span<const double> times);

/// What is known of a candidate after some interleaved rounds.
struct Standing {
  double median_ms = 0;
  double spread = 0;  ///< relative_spread() of its samples.
  std::size_t samples = 0;
};

/// True when neither noise nor the tie rule can explain the gap to the leader. The margin starts wide and narrows with
/// the rounds, because the samples of one turn share their errors, and because the question is asked again and again.
bool clearly_slower(const Standing& other, const Standing& leader, std::size_t rounds);

/// True when the median is known so well that more samples would not change who ties with whom.
bool resolved(const Standing& standing);

/// True when more samples would hardly move the median: its interval is narrow, or it has stopped moving.
bool stable(std::span<const double> times);

}  // namespace ptxtune::supervisor
