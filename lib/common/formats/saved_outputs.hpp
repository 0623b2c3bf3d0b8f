#pragma once

#include <filesystem>
#include <vector>

#include "formats/plan.hpp"

/// The files of `--save-outputs`.
namespace ptxtune {

/// The plan's `outputs`, or else one for each `out` and `inout` buffer of the candidate.
std::vector<Output> outputs_of(const Plan& plan, const Candidate& candidate = {});

/// Where the output goes. Throws InputError when that would replace an input, or anything but a saved output.
std::filesystem::path saved_output_file(const std::filesystem::path& folder, const Output& output);

/// The same refusal for all of a plan's outputs, before anything is measured.
void require_room_for_outputs(const Plan& plan, const std::filesystem::path& folder);

}  // namespace ptxtune
