#pragma once

#include <vector>

#include "base/config.hpp"
#include "search/search.hpp"
#include "space/point.hpp"

namespace ptxtune::search {

struct EarlierPoint {
  space::Point point;  ///< It need not be legal.
  float merit = 0;     ///< As a share of the run's best. A failure has 0.
};

/// An earlier run in the terms of a space.
struct Translation {
  /// By dimension, whether the run says anything about it. Its points have index 0 in the others.
  std::vector<bool> covers;
  /// Distinct, the best first. Empty when nothing worked, or the run shares no dimension with the space.
  std::vector<EarlierPoint> points;
};

/// - Names and words match in any letter case, and `1`, `"1"`, `1.0` and `true` are one value. The exact spelling wins.
/// - A number that the dimension lacks stands for its nearest one. A result with a word that it lacks is left out.
/// - Where several results fall on one point, the closest match counts, and then the best.
Translation translate(const std::vector<Dimension>& dimensions, const Earlier& earlier);

}  // namespace ptxtune::search
