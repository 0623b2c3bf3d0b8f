#pragma once

#include <filesystem>
#include <vector>

#include "spec/blueprint.hpp"
#include "workloads/common/settings.hpp"
#include "workloads/resident/numbering.hpp"

namespace ptxtune::resident {

/// The dimensions; docs/workloads/resident.md describes them.
const std::vector<workloads::Setting>& settings();

/// The interpreter's launches, with a fused region's kernel between each two. They use device_buffers().
Recipe make_recipe(const std::vector<LoopAnalysis>& loops, const Config& config, const std::filesystem::path& sources,
                   const Numberings& suggested = {});

}  // namespace ptxtune::resident
