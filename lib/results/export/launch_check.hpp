#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "formats/plan.hpp"
#include "launch/formulas.hpp"

namespace ptxtune::exporter {

/// Takes over what only the planner could learn, from the code: the PTX's names of the variables, and which textures
/// need an array. Anything else stays as it is, for first_difference() to find.
void take_what_the_code_showed(formulas::Launch& launch, const Launch& measured);

/// Evaluates `run`, which may read only the plan's constants and `sm_count`. Names the first field of a timed launch or
/// a buffer in which that differs from the candidate, with both values. Throws InputError for a term without a value.
std::optional<std::string> first_difference(const formulas::Run& run, const Plan& plan, const Candidate& measured,
                                            std::uint32_t sm_count);

}  // namespace ptxtune::exporter
