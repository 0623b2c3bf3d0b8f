#pragma once

#include <string>

#include "formats/verdicts.hpp"

namespace ptxtune {

/// The part of a result's key that all candidates share: the plan's set-up, the settings, the GPU model and the driver.
std::string shared_key(const std::string& setup_digest, const MeasureSettings& settings, const DeviceInfo& device);

}  // namespace ptxtune
