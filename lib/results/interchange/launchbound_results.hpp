#pragma once

#include <string_view>

#include "formats/verdicts.hpp"
#include "input/json.hpp"

/// launchbound's `results.v1`.
namespace ptxtune::interchange {

/// See read_results(). `origin` is the file's path: the gate's verdicts are looked for beside it.
Verdicts parse_launchbound_results(std::string_view text, std::string_view origin);

/// Leaves out unsafe candidates, those that were not run, and what the planner excluded.
Json as_launchbound_results(const Verdicts& verdicts);

}  // namespace ptxtune::interchange
