#pragma once

#include <memory>
#include <vector>

#include "search/search.hpp"

namespace ptxtune::search {

/// The exhaustive or the random search, which outcomes do not change. The problems take turns.
std::unique_ptr<Search> make_blind_search(std::vector<SweptSpace> spaces, const Options& options);

}  // namespace ptxtune::search
