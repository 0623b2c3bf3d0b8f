#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "search/search.hpp"
#include "search/strategy.hpp"

namespace ptxtune::search {

/// The model strategy with whatever the earlier runs can give it. Those with a pattern become its prior. Those that are
/// noise get one try between them, for a winner. Those that say nothing about this space are left out.
std::unique_ptr<Strategy> make_warm_strategy(const space::Space& space, std::uint64_t seed,
                                             const std::vector<Earlier>& earlier);

}  // namespace ptxtune::search
