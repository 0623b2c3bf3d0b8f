#pragma once

#include <cstddef>
#include <vector>

#include "search/history.hpp"

namespace ptxtune::search {

/// These finished trials from fastest to slowest, failures last, equals in their given order.
std::vector<std::size_t> ranked(const History& history, std::vector<std::size_t> trials);

/// What the model learns in place of times, one for each of these finished trials: lower is better, the mean is 0 and
/// the variance 1. Neither the unit of time nor a configuration that is a thousand times slower can distort them.
std::vector<float> scores_of(const History& history, const std::vector<std::size_t>& trials);

}  // namespace ptxtune::search
