#pragma once

#include <string>
#include <vector>

#include "report/standings.hpp"

namespace ptxtune::report {

struct ValueBest {
  DimValue value;
  double best = 0;  ///< The score of the highest-ranked candidate with this value.
};

/// How much one dimension matters.
struct Effect {
  std::string dimension;
  std::vector<ValueBest> values;  ///< In the order of the ranking, so the winner's comes first.

  /// How many times the winner's score the best is that can be had with its worst value; at least 1.
  [[nodiscard]] double cost() const;
};

/// For each dimension that varies among the ranked candidates, the largest cost first. Empty when there are too few
/// candidates to tell.
std::vector<Effect> effects_of(const Standings& standings);

}  // namespace ptxtune::report
