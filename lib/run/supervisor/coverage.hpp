#pragma once

#include <optional>
#include <string>
#include <vector>

#include "supervisor/trials.hpp"

namespace ptxtune::supervisor {

/// `start` stands in for any kernel, so it must pass an audit in each family. These are the problems for those that it
/// lacks. None for plans that get no probes.
std::vector<std::size_t> where_to_audit_start(const std::vector<TunedProblem>& problems,
                                              const std::vector<std::optional<std::string>>& chosen);

/// Finds out what each kernel that may ship can serve: the members of the table of kernels, and `start`. `chosen` has
/// each problem's member. It does nothing for plans without formulas or checks.
///
/// A kernel's home is the problem of its family that suits probes best, among those where it is right. There it is
/// tried with less aligned buffers, with other floats, along each constant (size_search.hpp), and at last with all
/// swept constants awkward at once. The result joins that problem's `services`, unless they hold one for this plan.
void find_services(const std::vector<TunedProblem>& problems, const std::vector<std::optional<std::string>>& chosen);

/// About how long that takes for a sweep of this plan. `longest_s` is the most that a problem's reference took.
double probing_seconds(const Plan& plan, double longest_s);

}  // namespace ptxtune::supervisor
