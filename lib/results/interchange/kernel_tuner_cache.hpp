#pragma once

#include <string_view>

#include "formats/verdicts.hpp"

namespace ptxtune::interchange {

/// Reads a cache file, finished or not. See read_results().
Verdicts parse_kernel_tuner_cache(std::string_view text, std::string_view origin);

}  // namespace ptxtune::interchange
