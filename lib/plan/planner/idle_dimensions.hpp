#pragma once

#include "formats/plan.hpp"
#include "spec/settle.hpp"

namespace ptxtune::planner {

/// Warns of each dimension of a user's kernel that changes no candidate's code, launches or buffers, as when the source
/// misspells or redefines it. `plan` must hold the whole space.
void warn_of_idle_dimensions(const spec::Problems& problems, const std::vector<Plan>& plans);

}  // namespace ptxtune::planner
