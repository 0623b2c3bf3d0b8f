#pragma once

#include <vector>

#include "formats/check.hpp"
#include "formats/plan_scope.hpp"

/// The parts of check_plan() that concern `outputs`. Each throws InputError.
namespace ptxtune {

/// Each output has a shape, and each file a name of its own.
void check_outputs(const std::vector<Output>& outputs);

/// Its `codings`, `type` and `texts` suit its buffers, and the files of names exist.
void check_codings(const Output& output, const PlanScope& scope);

}  // namespace ptxtune
