#pragma once

#include <string>

#include "formats/verdicts.hpp"

namespace ptxtune::supervisor {

/// What the runner prints at its end: the winner, its ties, and how many candidates have each status.
std::string closing_summary(const Verdicts& verdicts);

}  // namespace ptxtune::supervisor
