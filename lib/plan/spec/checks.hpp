#pragma once

#include <string>

#include "spec/blueprint.hpp"
#include "spec/kernel_spec.hpp"

namespace ptxtune::spec {

/// The elements, little-endian and in C order.
std::string load_data(const DataSpec& data, const BufferSpec& buffer);

/// Of a buffer of this type, for which `own` has its own say. `is_meant` is whether the bounds for all buffers apply.
Tolerance tolerance_of(ElementType type, const BufferCheckSpec& own, const CheckSpec& all, bool is_meant);

/// Gives the plan a check for each output, and the buffers that hold constant counts. Every buffer has its `len`.
void add_checks(const KernelSpec& kernel, const Constants& constants, const StoreData& store, Plan& plan);

}  // namespace ptxtune::spec
