#pragma once

#include "search/translation.hpp"

namespace ptxtune::search {

/// True when the run's outcomes are shown to be noise: configurations one step apart are no more alike than any two.
/// Such a run has nothing to teach a model. False when it has too few such pairs to tell.
bool lacks_pattern(const Translation& run);

}  // namespace ptxtune::search
