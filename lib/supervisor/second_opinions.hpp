#pragma once

#include <vector>

#include "protocol/budget.hpp"
#include "supervisor/candidate_table.hpp"
#include "supervisor/device_runner.hpp"

/// Runs that fail no candidate, but add a caution where the check itself may be misleading.
namespace ptxtune::supervisor {

/// Tries these finalists on inputs of both signs. A kernel may need positive ones, but a copy also passes for a ReLU.
void try_negative_inputs(const std::vector<CandidateTable::Entry*>& finalists, DeviceRunner& runner,
                         const Budget& budget);

/// Where most candidates fail against a reference that nobody named, finds out whether they agree with each other.
void look_for_majority(CandidateTable& table, DeviceRunner& runner, const Budget& budget);

}  // namespace ptxtune::supervisor
