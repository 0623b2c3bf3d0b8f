#include "formats/kept_code.hpp"

#include "base/arch.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace ptxtune {
namespace {

constexpr std::size_t kCubinNameDigits = 16;

}  // namespace

fs::path kept_cubin(const fs::path& folder, std::string_view ptx, const DeviceInfo& device) {
  return folder / "code" /
         fmt::format("{}.{}.cubin", fingerprint(ptx).substr(0, kCubinNameDigits),
                     Arch(device.compute_capability).name());
}

void remove_other_cubins(const fs::path& folder, const std::set<std::string>& fingerprints) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / "code", ignored)) {
    const std::vector<std::string> parts = split(entry.path().filename().string(), ".");
    const bool is_kept =
        parts.size() == 3 && is_hex(parts[0], kCubinNameDigits) && parts[1].starts_with("sm_") && parts[2] == "cubin";
    if (!is_kept) continue;
    const auto nearest = fingerprints.lower_bound(parts[0]);
    if (nearest == fingerprints.end() || !nearest->starts_with(parts[0])) fs::remove(entry.path(), ignored);
  }
}

}  // namespace ptxtune
