#pragma once

#include <string>

#include "spec/blueprint.hpp"
#include "spec/kernel_spec.hpp"

namespace ptxtune::spec {

/// The elements, little-endian and in C order.
std::string load_data(const DataSpec& data, const BufferSpec& buffer);

/// Gives the plan a check for each output, and the buffers that hold constant counts. Every buffer has its `len`.
void add_checks(const KernelSpec& kernel, const Constants& constants, const StoreData& store, Plan& plan);

}  // namespace ptxtune::spec
