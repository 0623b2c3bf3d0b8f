#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/cache.hpp"
#include "formats/verdicts.hpp"

namespace ptxtune::worker {

/// Machine code by PTX, GPU architecture and driver, in a folder that workers and later runs share. Thread-safe.
class CubinCache {
 public:
  CubinCache(std::filesystem::path folder, const DeviceInfo& device);

  /// What to load for this PTX: its cubin, assembled on a miss or a damaged entry. Where assembling fails, the PTX
  /// itself, for the driver to compile or refuse.
  [[nodiscard]] std::string image(const std::string& ptx) const;
  /// The same for PTX of the runner's own making, which need not be the code that ships. Where it is too new for the
  /// driver, it is tried as an older version, and then by the program that PTXTUNE_PTXAS names, or else `ptxas`.
  [[nodiscard]] std::string image_of_copy(const std::string& ptx) const;

 private:
  using Assemble = std::optional<std::string> (*)(const std::string& ptx, const std::string& gpu);
  [[nodiscard]] std::optional<std::string> cached(const std::string& ptx, Assemble assemble) const;

  Cache cache_;
  std::string gpu_;
  std::string driver_;
};

}  // namespace ptxtune::worker
