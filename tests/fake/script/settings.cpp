#include "fake/script/settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/hash.hpp"

namespace ptxtune::fake {
namespace {

[[noreturn]] void refuse_setting(std::string_view name) {
  std::fprintf(stderr, "fake driver: FAKE_CUDA_%s cannot be '%s'\n", std::string(name).c_str(),
               setting_text(name).c_str());
  std::abort();
}

template <typename T>
T setting_number(std::string_view name, T fallback) {
  const std::string text = setting_text(name);
  if (text.empty()) return fallback;
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (*end != '\0') refuse_setting(name);
  return static_cast<T>(value);
}

DeviceModel model_named(std::string_view name) {
  if (name == "h100") return {"Fake H100 80GB HBM3", 90, 2048, 32, 232448, 50};
  if (name == "h200") return {"Fake H200", 90, 2048, 32, 232448, 50};
  if (name == "a100") return {"Fake A100-SXM4-80GB", 80, 2048, 32, 166912, 40};
  if (name == "l4") return {"Fake L4", 89, 1536, 24, 101376, 48};
  if (name == "t4") return {"Fake T4", 75, 1024, 16, 65536, 4};
  refuse_setting("DEVICES");
}

std::vector<DeviceModel> read_devices() {
  const std::string names = setting_text("DEVICES");
  std::vector<DeviceModel> devices;
  if (names == "none") return devices;
  for (const std::string& name : split_commas(names.empty() ? "h100" : names)) {
    DeviceModel& device = devices.emplace_back(model_named(name));
    device.index = static_cast<std::uint32_t>(devices.size() - 1);
    device.capability = setting_number("CAPABILITY", device.capability);
    device.sm_count = setting_number("SMS", device.sm_count);
    device.l2_mib = setting_number("L2_MIB", device.l2_mib);
    device.memory_bytes = setting_number<std::uint64_t>("MEMORY_MIB", 2048) << 20U;
    auto state = setting_number<std::uint64_t>("SERIAL", 0) * 256 + device.index;
    for (const char letter : name) state = mix64(state + kGolden64 * static_cast<unsigned char>(letter));
    for (std::uint8_t& byte : device.uuid) byte = static_cast<std::uint8_t>(mix64(state += kGolden64));
  }
  return devices;
}

}  // namespace

std::string DeviceModel::uuid_text() const {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text = "GPU-";
  for (std::size_t i = 0; i < uuid.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += {kDigits[uuid[i] / 16], kDigits[uuid[i] % 16]};
  }
  return text;
}

bool Settings::clock_is_scripted() const { return clock_marker.empty() || ::access(clock_marker.c_str(), F_OK) == 0; }

std::string setting_text(std::string_view name) {
  const char* value = std::getenv(("FAKE_CUDA_" + std::string(name)).c_str());
  return value == nullptr ? "" : value;
}

std::vector<std::string> split_commas(std::string_view text) {
  std::vector<std::string> items;
  while (!text.empty()) {
    items.emplace_back(text.substr(0, text.find(',')));
    text.remove_prefix(std::min(text.size(), items.back().size() + 1));
  }
  return items;
}

const Settings& settings() {
  static const Settings& all = *new Settings{
      .devices = read_devices(),
      .cuda_version = setting_number("VERSION", 13000),
      .registers = setting_number("REGISTERS", 32),
      .noise = setting_number("NOISE", 0.0),
      .seed = setting_number<std::uint64_t>("SEED", 1),
      .slow_start_ms = setting_number("SLOW_START_MS", 0.0),
      .drift = setting_number("DRIFT", 0.0),
      .time_scale = setting_number("TIME_SCALE", 1.0),
      .clock_percent = setting_number("CLOCK_PERCENT", 100.0),
      .clock_marker = setting_text("CLOCK_WHEN"),
      .mps_file = setting_text("MPS"),
      .free_ms = setting_number("FREE_MS", 20.0),
      .start_ms = setting_number("START_MS", 0.0),
      .other_processes = setting_number("OTHER_PROCESSES", 0U),
      .shuffle_seed = setting_number<std::uint64_t>("SHUFFLE", 0),
      .exclusive = setting_number("EXCLUSIVE", 0) != 0,
      .nvml = setting_number("NVML", 1) != 0,
      .mig = setting_number("MIG", 0) != 0,
      .replay = setting_number("REPLAY", 1) != 0,
      .keeps_shared = setting_number("KEEP_SHARED", 0) != 0,
      .debug = setting_number("DEBUG", 0) != 0,
  };
  return all;
}

std::vector<DeviceModel> visible_devices() {
  const std::vector<DeviceModel>& all = settings().devices;
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  if (list == nullptr) return all;
  std::vector<DeviceModel> visible;
  for (const std::string& item : split_commas(list)) {
    const auto found = std::find_if(all.begin(), all.end(), [&](const DeviceModel& device) {
      return item == std::to_string(device.index) || (item.starts_with("GPU-") && device.uuid_text().starts_with(item));
    });
    if (found == all.end()) break;
    visible.push_back(*found);
  }
  return visible;
}

}  // namespace ptxtune::fake
