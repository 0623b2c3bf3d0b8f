#pragma once

#include <filesystem>
#include <optional>

#include "capture/take.hpp"

namespace ptxtune::capture {

/// Throws InputError when the folder holds anything but an earlier capture that nobody has edited.
void require_room_for_spec(const std::filesystem::path& folder);

/// Writes spec.toml, the code and the data of a trace's one scene. With a `source`, the spec names that as its code.
void write_spec_folder(const Trace& trace, const Arch& gpu, const std::optional<std::filesystem::path>& source,
                       const std::filesystem::path& folder);

}  // namespace ptxtune::capture
