#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "space/route.hpp"

namespace ptxtune::space {

/// A depth-first walk over the legal points. It leaves a branch as soon as the bounds of a constraint rule it out, and
/// remembers what lay below a branch, so that it can count far more points than it could visit.
struct WalkRequest {
  /// Null to count only.
  const std::function<void(const Point&)>* visit = nullptr;
  /// The walk stops once it has found more than this many.
  std::uint64_t most = UINT64_MAX - 1;
  /// A step is about one operator. Counting steps, not seconds, gives the same answer on every machine.
  std::uint64_t steps = UINT64_MAX;

  /// At most one of these three sets the order of values: only points after this one; shuffled; nearest first.
  const Point* after = nullptr;
  Rng* rng = nullptr;
  const Point* near = nullptr;
  /// With `near`: this dimension keeps its value.
  std::optional<std::size_t> fixed_dimension;
};

struct WalkResult {
  std::uint64_t found = 0;
  bool out_of_steps = false;
  Point last;  ///< Where it stopped: a legal point, if it was visiting and `most` stopped it.
};

WalkResult walk(const Route& route, const WalkRequest& request);

/// Walks as far as the first legal point, which is `last` unless `found` is 0.
WalkResult find_one(const Route& route, WalkRequest request);

}  // namespace ptxtune::space
