#pragma once

#include <string_view>

#include "formats/verdicts.hpp"

/// launchbound's `results.v1`.
namespace ptxtune::interchange {

inline constexpr std::string_view kLaunchboundSchema = "results.v1";

/// See read_results(). `origin` is the file's path: the gate's verdicts are looked for beside it.
Verdicts parse_launchbound_results(std::string_view text, std::string_view origin);

}  // namespace ptxtune::interchange
