#pragma once

#include <vector>

#include "formats/plan.hpp"
#include "workloads/resident/fusion.hpp"

namespace ptxtune::resident {

struct MemoryLimits {
  std::int64_t percent = 90;     ///< Of free device memory, for all slots and workspaces.
  u64 most_rows = kMaxCapacity;  ///< More would be of no use.
};

/// The plan's sizes: `auto_capacity` for slots that have none of their own, each workspace size of the header under
/// its own name, and `arena_bytes`. They suit the `others` too, which have the same slots.
std::vector<NamedSize> plan_sizes(const Schedule& schedule, const std::vector<LoopAnalysis>& loops, MemoryLimits limits,
                                  std::span<const AnalysedSchedule> others = {});

/// Marks the slots that are written only in loops that keep words and are sure to fit their rows into keys. The memory
/// that this saves goes to those loops' sets.
void mark_spare_slots(Schedule& schedule, const std::vector<LoopAnalysis>& loops,
                      std::span<const AnalysedSchedule> others);

Quantity capacity_of(const Relation& relation);

}  // namespace ptxtune::resident
