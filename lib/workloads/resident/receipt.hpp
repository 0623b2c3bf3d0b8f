#pragma once

#include <array>
#include <string>
#include <vector>

#include "formats/check.hpp"
#include "workloads/resident/schedule.hpp"

namespace ptxtune::resident {

struct Receipt {
  Status status{};
  u32 changed = 0;
  std::vector<u32> rows;
  std::array<u32, kTraceCounters> counters{};
  std::vector<u32> winners;  ///< When there are none, the receipt ends after `rows`.

  /// As the device writes it.
  [[nodiscard]] std::vector<u32> words() const;
};

/// "success", "iteration_limit" and so on, by code.
const std::vector<std::string>& status_names();

/// Decodes the receipt, and the profile of the run.
std::vector<TraceField> receipt_trace(const Schedule& schedule);
/// Explain each way in which a run can fail, and then require `expected`.
std::vector<Condition> status_conditions(const Schedule& schedule, Code expected);
/// Explains an overflow of any op whose id is above that.
Condition overflow_above(u32 op_id);
/// Require each field to be as in `expected`, the CPU reference's.
std::vector<Condition> receipt_conditions(const Schedule& schedule, const Receipt& expected);

}  // namespace ptxtune::resident
