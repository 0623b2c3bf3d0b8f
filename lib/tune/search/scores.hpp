#pragma once

#include <vector>

namespace ptxtune::search {

/// What the model learns in place of these merits: lower is better, the mean is 0 and the variance 1. Neither the
/// objective's unit nor a configuration that is a thousand times worse can distort them.
std::vector<float> scores_of(const std::vector<double>& merits);

}  // namespace ptxtune::search
