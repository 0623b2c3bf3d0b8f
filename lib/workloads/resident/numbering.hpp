#pragma once

#include <map>
#include <vector>

#include "workloads/resident/fusion.hpp"

namespace ptxtune::resident {

/// The codes that a fused kernel works on; see ptx/resident/renumber.cuh.
enum class Numbering { kGiven, kSorted, kRelated };

/// By region.
using Numberings = std::map<u32, Numbering>;

/// What the sources' values suggest for each fused region. Those that need none are left out.
Numberings choose_numberings(const Schedule& schedule, const std::vector<LoopAnalysis>& loops);

}  // namespace ptxtune::resident
