#pragma once

#include <optional>
#include <vector>

#include "formats/plan.hpp"
#include "spec/blueprint.hpp"
#include "workloads/resident/read_values.hpp"
#include "workloads/resident/reference.hpp"

namespace ptxtune::resident {

/// How much of a slot's order the ops fix, whichever of them wrote it last.
enum class Order { kUnspecified, kDetermined, kSorted };
std::vector<Order> slot_orders(const Schedule& schedule);

struct RowsDigest {
  u64 rows = 0;
  u64 checksum = 0;
  bool operator==(const RowsDigest&) const = default;
};
RowsDigest digest_rows(const Rows& rows, const Schema& schema);

/// `[workload.expect]`.
struct Expectations {
  Code status = Code::kSuccess;
  std::optional<u32> iterations;
  std::vector<std::optional<RowsDigest>> heads;
};

/// What it says of the results is left out when `--input` has replaced the spec's own input.
Expectations read_expectations(const WorkloadRequest& request, const Schedule& schedule);

/// The interpreter alone. It is no check of a run that fused nothing, or that handed a loop back to it.
PlainReference unfused_reference();

/// Adds the trace, the conditions, the checks and the outputs. What is expected comes from the spec, else from the CPU
/// reference if it finished, else from unfused_reference(); the trace's `checked_against` says which.
void add_checks(Plan& plan, const Schedule& schedule, const Expectations& expected,
                const std::optional<ReferenceRun>& reference);

}  // namespace ptxtune::resident
