// The part of NVML that the runner uses. The toolkit packages lack nvml.h, so its numbers are repeated here.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <string>

#include "fake/nvml/energy.hpp"
#include "fake/script/presence.hpp"
#include "fake/script/settings.hpp"

namespace {

using ptxtune::fake::DeviceModel;
using ptxtune::fake::settings;

enum NvmlResult : int {
  kSuccess = 0,
  kUninitialized = 1,
  kInvalidArgument = 2,
  kNotSupported = 3,
  kNotFound = 6,
  kInsufficientSize = 7,
  kDriverNotLoaded = 9,
};

constexpr int kMemoryClock = 2;
constexpr unsigned long long kThermalSlowdown = 0x20;

struct ProcessInfo {
  unsigned pid;
  unsigned long long used_bytes;
  unsigned gpu_instance;
  unsigned compute_instance;
};

std::atomic<bool> initialised = false;

NvmlResult check_query(const void* device, const void* answer) {
  if (!initialised) return kUninitialized;
  return device == nullptr || answer == nullptr ? kInvalidArgument : kSuccess;
}

/// The handles of MIG instances, one for each GPU.
const std::vector<DeviceModel>& instances() {
  static const std::vector<DeviceModel>& copies = *new std::vector(settings().devices);
  return copies;
}

bool is_instance(const DeviceModel* device) { return device == &instances()[device->index]; }

std::string driver_release() {
  const std::map<int, const char*> releases{{0, "470.82.01"},     {12000, "525.60.13"}, {12020, "535.54.03"},
                                            {12040, "550.54.14"}, {12060, "560.28.03"}, {12080, "570.86.10"},
                                            {13000, "580.65.06"}, {13010, "590.44.01"}};
  return std::prev(releases.upper_bound(settings().cuda_version))->second;
}

}  // namespace

extern "C" {

NvmlResult nvmlInit_v2() {
  initialised = settings().nvml;
  return initialised ? kSuccess : kDriverNotLoaded;
}

NvmlResult nvmlShutdown() { return initialised ? kSuccess : kUninitialized; }

NvmlResult nvmlSystemGetDriverVersion(char* text, unsigned room) {
  if (const NvmlResult result = check_query(text, text)) return result;
  const std::string release = driver_release();
  if (room <= release.size()) return kInsufficientSize;
  std::memcpy(text, release.c_str(), release.size() + 1);
  return kSuccess;
}

NvmlResult nvmlDeviceGetHandleByUUID(const char* uuid, const DeviceModel** device) {
  if (const NvmlResult result = check_query(uuid, static_cast<const void*>(device))) return result;
  for (const DeviceModel& model : settings().mig ? instances() : settings().devices) {
    if (model.uuid_text().replace(0, 3, settings().mig ? "MIG" : "GPU") != uuid) continue;
    *device = &model;
    return kSuccess;
  }
  return kNotFound;
}

NvmlResult nvmlDeviceGetDeviceHandleFromMigDeviceHandle(const DeviceModel* instance, const DeviceModel** device) {
  if (const NvmlResult result = check_query(instance, static_cast<const void*>(device))) return result;
  if (!is_instance(instance)) return kInvalidArgument;
  *device = &settings().devices[instance->index];
  return kSuccess;
}

NvmlResult nvmlDeviceGetMaxClockInfo(const DeviceModel* device, int clock, unsigned* mhz) {
  if (const NvmlResult result = check_query(device, mhz)) return result;
  if (is_instance(device)) return kNotSupported;
  *mhz = clock == kMemoryClock ? 2619 : 1980;
  return kSuccess;
}

NvmlResult nvmlDeviceGetClockInfo(const DeviceModel* device, int clock, unsigned* mhz) {
  if (const NvmlResult result = nvmlDeviceGetMaxClockInfo(device, clock, mhz)) return result;
  if (clock != kMemoryClock) *mhz = static_cast<unsigned>(*mhz * settings().clock_percent_now() / 100);
  return kSuccess;
}

NvmlResult nvmlDeviceGetCurrentClocksThrottleReasons(const DeviceModel* device, unsigned long long* reasons) {
  if (const NvmlResult result = check_query(device, reasons)) return result;
  const std::string scripted = ptxtune::fake::setting_text("THROTTLE_REASONS");
  if (is_instance(device)) return kNotSupported;
  *reasons = !settings().clock_is_scripted()  ? 0
             : !scripted.empty()              ? std::stoull(scripted, nullptr, 0)
             : settings().clock_percent < 100 ? kThermalSlowdown
                                              : 0;
  return kSuccess;
}

NvmlResult nvmlDeviceGetTotalEnergyConsumption(const DeviceModel* device, unsigned long long* millijoules) {
  if (const NvmlResult result = check_query(device, millijoules)) return result;
  *millijoules = ptxtune::fake::used_millijoules();
  return kSuccess;
}

NvmlResult nvmlDeviceGetTemperature(const DeviceModel* device, int /*sensor*/, unsigned* celsius) {
  if (const NvmlResult result = check_query(device, celsius)) return result;
  *celsius = 50;
  return kSuccess;
}

NvmlResult nvmlDeviceGetComputeRunningProcesses_v3(const DeviceModel* device, unsigned* count, ProcessInfo* infos) {
  if (const NvmlResult result = check_query(device, count)) return result;
  std::vector<std::uint32_t> processes = ptxtune::fake::processes_with_context(device->index);
  // Above any real process ID.
  for (std::uint32_t i = 0; i < settings().other_processes; ++i) processes.push_back(5'000'000 + i);
  const bool fits = processes.size() <= *count;
  *count = static_cast<unsigned>(processes.size());
  if (!fits) return kInsufficientSize;
  if (infos == nullptr && !processes.empty()) return kInvalidArgument;
  for (const std::uint32_t process : processes) *infos++ = {process, 512U << 20U, ~0U, ~0U};
  return kSuccess;
}

}  // extern "C"
