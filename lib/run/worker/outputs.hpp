#pragma once

#include <filesystem>

#include "formats/plan_files.hpp"
#include "worker/readback.hpp"

namespace ptxtune::worker {

/// Writes the plan's named outputs, as the buffers hold them now, to `folder` as `.npy` files and text.
void save_outputs(const Plan& plan, const PlanFolder& plan_folder, const Candidate& candidate, driver::Stream& stream,
                  const Memory& memory, const std::filesystem::path& folder);

}  // namespace ptxtune::worker
