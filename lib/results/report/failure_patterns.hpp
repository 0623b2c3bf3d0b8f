#pragma once

#include <string>
#include <vector>

#include "report/standings.hpp"

namespace ptxtune::report {

/// A sentence for each way in which failures line up with a dimension's values, such as "All 12 configurations with
/// TILE=64 are wrong_result." Each failure is put down to one dimension, the one that explains the most.
std::vector<std::string> failure_patterns(const Standings& standings);

}  // namespace ptxtune::report
