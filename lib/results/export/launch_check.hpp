#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "formats/plan.hpp"
#include "launch/formulas.hpp"

namespace ptxtune::exporter {

/// Evaluates `run`, which may read only the plan's constants and `sm_count`. Names the first field of a launch or
/// a buffer in which that differs from the candidate, with both values. Throws InputError for a term without a value.
std::optional<std::string> first_difference(const formulas::Run& run, const Plan& plan, const Candidate& measured,
                                            std::uint32_t sm_count);

}  // namespace ptxtune::exporter
