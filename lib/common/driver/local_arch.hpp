#pragma once

#include <optional>
#include <string>

namespace ptxtune::driver {

/// The first visible GPU's architecture, such as "sm_90"; empty without a driver or a GPU. Creates no context.
std::optional<std::string> local_arch();

/// The newest CUDA that the driver takes, such as 13000; 0 without a driver. Does not start it.
int local_cuda_version();

}  // namespace ptxtune::driver
