#pragma once

#include <filesystem>

#include "worker/readback.hpp"

namespace ptxtune::worker {

/// Writes the plan's named outputs, as the buffers hold them now, to `folder` as `.npy` files.
void save_outputs(const Plan& plan, const Candidate& candidate, driver::Stream& stream, const Memory& memory,
                  const std::filesystem::path& folder);

}  // namespace ptxtune::worker
