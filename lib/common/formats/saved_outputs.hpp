#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "formats/plan.hpp"

/// The files of `--save-outputs`.
namespace ptxtune {

/// The plan's `outputs`, or else one for each `out` and `inout` buffer of the candidate.
std::vector<Output> outputs_of(const Plan& plan, const Candidate& candidate = {});

/// False where a column holds names, whose numbers mean nothing outside the plan.
bool has_array_file(const Output& output);

/// Where the output's array goes. Throws InputError when that would replace an input, or anything but a saved output.
std::filesystem::path saved_output_file(const std::filesystem::path& folder, const Output& output);

/// Writes one of an output's `texts`, with the same refusal. Text cannot carry a mark, so the folder's kSavedTextsFile
/// lists the fingerprints of what has been saved there.
void save_text(const std::filesystem::path& folder, const OutputText& text, std::string_view bytes);
inline constexpr std::string_view kSavedTextsFile = ".ptxtune-saved";

/// The same refusal for all of a plan's outputs, before anything is measured.
void require_room_for_outputs(const Plan& plan, const std::filesystem::path& folder);

}  // namespace ptxtune
