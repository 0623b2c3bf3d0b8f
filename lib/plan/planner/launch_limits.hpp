#pragma once

#include <optional>
#include <string>

#include "launch/launch.hpp"
#include "ptx_reader/signature.hpp"

/// Why a launch can work on no device. Limits that differ between devices are the runner's to judge.
namespace ptxtune::planner {

std::optional<std::string> shape_over_limit(const Launch& launch);
/// Limits that the PTX itself fixes. `target` is the module's, such as "sm_90a".
std::optional<std::string> entry_over_limit(const Launch& launch, const ptx::EntrySignature& entry,
                                            const std::string& target);

}  // namespace ptxtune::planner
