#pragma once

#include "search/search.hpp"

namespace ptxtune::search {

using SweepSearch = Search;
inline constexpr auto& make_sweep_search = make_search;

}  // namespace ptxtune::search
