#pragma once

#include <filesystem>
#include <string>

#include "planner/planner.hpp"

namespace ptxtune::planner {

/// The number of legal configurations, summed over the problems. Throws InputError when they are too many for one plan.
std::uint64_t plannable_count(const spec::Problems& problems);

/// Plans every configuration and writes each problem's plan to `folder`.
std::vector<Plan> plan_all(const spec::Problems& problems, const std::filesystem::path& folder, const Options& options);

/// Reads all that the spec names and works out each configuration's launches, without compiling or writing. Returns
/// one line that sums it up, or throws InputError.
std::string check_spec(const spec::Settled& settled);

/// "427 candidates for sm_90; 3 excluded (2 compile_error, 1 over_limit)".
std::string summary_of(const Plan& plan);

}  // namespace ptxtune::planner
