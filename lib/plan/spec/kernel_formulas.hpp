#pragma once

#include "input/json.hpp"
#include "space/space.hpp"
#include "spec/kernel_spec.hpp"

namespace ptxtune::spec {

/// The plan's `formulas`, for a kernel whose buffers all have a `len`. Null where an expression is too long to keep.
Json formulas_json(const KernelSpec& kernel, const space::Definition& space);

}  // namespace ptxtune::spec
