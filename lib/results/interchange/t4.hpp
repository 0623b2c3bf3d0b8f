#pragma once

#include <string_view>

#include "formats/verdicts.hpp"
#include "input/json.hpp"

/// T4, the open format for autotuning results.
namespace ptxtune::interchange {

/// See read_results().
Verdicts parse_t4(std::string_view text, std::string_view origin);

/// Leaves out unsafe candidates and those that were not run. What T4 has no field for goes in `metadata.ptxtune`.
Json as_t4(const Verdicts& verdicts);

}  // namespace ptxtune::interchange
