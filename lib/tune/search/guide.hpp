#pragma once

#include <cstddef>
#include <vector>

#include "search/search.hpp"

namespace ptxtune::search {

/// Up to `count` distinct legal configurations that the earlier results favour most, best first. Empty when they say
/// nothing about this space.
std::vector<Config> best_first(const space::Space& space, const std::vector<Earlier>& earlier, std::size_t count);

/// Those of this very problem, which know it best.
std::vector<Earlier> runs_at(const ProblemValues& problem, const std::vector<Earlier>& earlier);

}  // namespace ptxtune::search
