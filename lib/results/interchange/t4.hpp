#pragma once

#include <string_view>

#include "formats/verdicts.hpp"

/// T4, the open format for autotuning results.
namespace ptxtune::interchange {

/// See read_results().
Verdicts parse_t4(std::string_view text, std::string_view origin);

}  // namespace ptxtune::interchange
