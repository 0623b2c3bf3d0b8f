#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ptxtune::fake {

struct DeviceModel {
  std::string name;
  int capability = 0;  ///< 90 for sm_90.
  std::uint32_t threads_per_sm = 0;
  std::uint32_t blocks_per_sm = 0;
  std::uint32_t shared_per_block = 0;  ///< With the opt-in.
  std::uint32_t l2_mib = 0;
  std::uint32_t sm_count = 4;
  std::uint64_t memory_bytes = 0;
  std::uint32_t index = 0;  ///< Before CUDA_VISIBLE_DEVICES.
  std::array<std::uint8_t, 16> uuid{};

  /// "GPU-" and the usual five groups.
  [[nodiscard]] std::string uuid_text() const;
};

/// The FAKE_CUDA_* environment variables, which README.md describes.
struct Settings {
  std::vector<DeviceModel> devices;
  int cuda_version = 0;
  int registers = 0;
  double noise = 0;
  std::uint64_t seed = 0;
  double slow_start_ms = 0;
  double drift = 0;
  double time_scale = 1;
  double clock_percent = 100;
  std::string clock_marker;
  std::string mps_file;
  double free_ms = 0;
  double start_ms = 0;
  std::uint32_t other_processes = 0;
  std::uint64_t shuffle_seed = 0;
  bool exclusive = false;
  bool nvml = true;
  bool mig = false;
  bool replay = true;
  bool keeps_shared = false;
  bool debug = false;

  /// False while CLOCK_WHEN suspends `clock_percent` and the scripted reasons.
  [[nodiscard]] bool clock_is_scripted() const;
  [[nodiscard]] double clock_percent_now() const { return clock_is_scripted() ? clock_percent : 100; }
};

/// Read once. A value that makes no sense aborts the process, so that a mistyped test cannot pass.
const Settings& settings();
/// The devices that CUDA_VISIBLE_DEVICES leaves, in its order.
std::vector<DeviceModel> visible_devices();

/// The value of FAKE_CUDA_`name`; empty when it is not set.
std::string setting_text(std::string_view name);
std::vector<std::string> split_commas(std::string_view text);

}  // namespace ptxtune::fake
