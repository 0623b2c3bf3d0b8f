#pragma once

#include <filesystem>
#include <optional>

#include "spec/blueprint.hpp"
#include "workloads/resident/rules/datalog.hpp"

namespace ptxtune::resident::rules::souffle {

/// Whether it has the ending of a Soufflé program.
bool is_program_file(const std::filesystem::path& file);

/// The program that the workload's `rules` names, unless they are rules themselves.
std::optional<std::filesystem::path> program_of(const WorkloadRequest& request);

/// The rules that the program's outputs need, with its facts as the rows of sources. Throws InputError.
RuleSet translate(const std::filesystem::path& program, const WorkloadRequest& request);

}  // namespace ptxtune::resident::rules::souffle
