#include "formats/result_key.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "formats/serialize.hpp"

namespace ptxtune {

std::string shared_key(const std::string& setup_digest, const MeasureSettings& settings, const DeviceInfo& device) {
  return fingerprint(fmt::format("{}\n{}\n{}\n{}\n{}", setup_digest, as_json(settings).dump(), device.name,
                                 device.compute_capability, device.driver));
}

}  // namespace ptxtune
