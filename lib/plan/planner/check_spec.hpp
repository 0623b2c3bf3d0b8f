#pragma once

#include <string>

#include "spec/blueprint.hpp"
#include "spec/settle.hpp"

namespace ptxtune::planner {

/// Reads all that the spec names and works out each configuration's launches, without compiling or writing. Returns
/// one line that sums it up, or throws InputError.
std::string check_spec(const spec::Settled& settled, Blueprint& blueprint);

}  // namespace ptxtune::planner
