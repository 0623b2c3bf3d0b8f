#pragma once

#include <set>
#include <string>

#include "workloads/resident/rules/souffle/types.hpp"

namespace ptxtune::resident::rules::souffle {

/// Checks each rule, binds its variables and decides its comparisons of two constants. Adds the rules of each `eqrel`.
/// Then keeps only the rules and inputs that the outputs need, and returns the relations that they need.
std::set<std::string> reduce(Syntax& syntax, const Types& types);

}  // namespace ptxtune::resident::rules::souffle
