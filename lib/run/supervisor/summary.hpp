#pragma once

#include <string>

#include "formats/sweep.hpp"

namespace ptxtune::supervisor {

/// What the runner prints at its end: the winner, its ties, and how many candidates have each status.
std::string closing_summary(const Verdicts& verdicts);
/// For a sweep, each problem's kernel.
std::string closing_summary(const SweepResults& results);

}  // namespace ptxtune::supervisor
