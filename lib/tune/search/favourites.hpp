#pragma once

#include <cstddef>
#include <vector>

#include "search/translation.hpp"
#include "space/space.hpp"

namespace ptxtune::search {

/// Up to `count` legal points for the run's best results, in their order. A dimension that the run says nothing
/// about gets a random value.
std::vector<space::Point> best_legal(const space::Space& space, const Translation& run, std::size_t count,
                                     space::Rng& rng);

}  // namespace ptxtune::search
