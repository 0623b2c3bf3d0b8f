#pragma once

#include <filesystem>
#include <string_view>

#include "base/arch.hpp"
#include "base/hash.hpp"
#include "formats/verdicts.hpp"

namespace ptxtune {

/// Where the runner keeps the machine code that the driver made of this PTX, for a verdict file in `folder`. It does so
/// for the kernels that may ship, so that they can be exported on any machine.
inline std::filesystem::path kept_cubin(const std::filesystem::path& folder, std::string_view ptx,
                                        const DeviceInfo& device) {
  return folder / "code" / (fingerprint(ptx).substr(0, 16) + "." + Arch(device.compute_capability).name() + ".cubin");
}

}  // namespace ptxtune
