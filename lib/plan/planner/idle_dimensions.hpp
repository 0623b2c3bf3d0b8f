#pragma once

#include "formats/plan.hpp"
#include "spec/settle.hpp"

namespace ptxtune::planner {

/// Looks for the user's dimensions that change no candidate's code, launches or buffers. One that the source defines is
/// an InputError, unless `--set` may be the cause; any other draws a warning. Each plan must hold the whole space.
void check_idle_dimensions(const spec::Problems& problems, const std::vector<Plan>& plans);

}  // namespace ptxtune::planner
