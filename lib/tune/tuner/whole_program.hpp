#pragma once

#include <functional>

#include "tuner/tuner.hpp"

namespace ptxtune::tune {

bool is_program(const spec::Problems& problems);

/// Runs a job for these problems, whose candidates come from this blueprint.
using RunJob = std::function<Tuned(const spec::Problems&, const planner::MakeBlueprint&)>;

/// Records the program and runs the job. A winner's program is then run to its end. While that shows something that
/// the job did not know, the job is run again, and reuses the verdicts that still hold.
Tuned tune_program(const spec::Problems& problems, const Options& options, const RunJob& run_job);

}  // namespace ptxtune::tune
