#pragma once

#include <string>
#include <vector>

#include "report/standings.hpp"

/// What energy costs in time.
namespace ptxtune::report {

/// The candidates with an energy that no other beats in both, the fastest first. To beat one, another must be better
/// beyond the noise in one of the two, and no worse in the other. The winner is always among them.
std::vector<const Entry*> frontier_of(const Standings& standings);

/// The winner against the fastest candidate. Empty unless the objective is energy.
std::string saving_text(const Standings& standings);

}  // namespace ptxtune::report
