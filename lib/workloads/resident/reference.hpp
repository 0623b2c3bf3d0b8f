#pragma once

#include <optional>
#include <vector>

#include "workloads/resident/receipt.hpp"
#include "workloads/resident/schedule.hpp"

namespace ptxtune::resident {

struct ReferenceRun {
  Receipt receipt;
  /// Empty but for the permanent ones. Rows whose order the ops leave open stand in any order.
  std::vector<Rows> slots;
  u64 most_rows = 0;  ///< In any op's result.
};

/// Runs a valid schedule on the CPU, where a pass of a loop costs about what its new rows cost. Gives up as soon as the
/// work would pass `budget`, or looks set to; reference/budget.hpp says what that counts.
std::optional<ReferenceRun> run_reference(const Schedule& schedule, u64 budget = ~0ULL);

}  // namespace ptxtune::resident
