#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "formats/verdicts.hpp"

namespace ptxtune {

/// Where the runner keeps the machine code that the driver made of this PTX, for a verdict file in `folder`. It does so
/// for the kernels that may ship, so that they can be exported on any machine.
std::filesystem::path kept_cubin(const std::filesystem::path& folder, std::string_view ptx, const DeviceInfo& device);

/// Removes those that were made of no PTX with one of these fingerprints.
void remove_other_cubins(const std::filesystem::path& folder, const std::set<std::string>& fingerprints);

}  // namespace ptxtune
