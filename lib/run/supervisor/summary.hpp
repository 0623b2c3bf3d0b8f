#pragma once

#include <string>

#include "formats/sweep.hpp"

namespace ptxtune::supervisor {

/// What the runner prints at the end: each problem's choice, and the count of each status.
std::string closing_summary(const Results& results);

/// `text`, after the constants that tell its problem from the run's others.
std::string about_problem(const ProblemValues& swept, const std::string& text);

}  // namespace ptxtune::supervisor
