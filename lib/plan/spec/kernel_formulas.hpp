#pragma once

#include "space/space.hpp"
#include "spec/kernel_spec.hpp"

namespace ptxtune::spec {

/// Sets the plan's `formulas`, and the ranges to probe. The values must be laid out, and given data have its length.
/// Where a term is too long to keep, the plan gets neither.
void add_formulas(const KernelSpec& kernel, const space::Definition& space, Plan& plan);

}  // namespace ptxtune::spec
