#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "search/prior.hpp"
#include "search/search.hpp"

namespace ptxtune::search {

/// What earlier runs give the model of one problem.
struct WarmStart {
  Prior prior;  ///< From the runs that have a pattern.
  /// To try before the model is asked: the best of a run at this very problem, one winner for all runs that are noise,
  /// and the prior's favourite.
  std::vector<Config> openers;
};

/// Runs that say nothing about this space are left out. The more `problems` there are, the fewer runs each learns from.
WarmStart warm_start(const SweptSpace& own, const std::vector<Earlier>& earlier, std::size_t problems,
                     std::uint64_t seed);

}  // namespace ptxtune::search
