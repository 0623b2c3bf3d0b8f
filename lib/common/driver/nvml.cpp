#include "driver/nvml.hpp"

#include <dlfcn.h>

#include <array>

namespace ptxtune::driver {
namespace {

// From nvml.h, which the packages that hold cuda.h lack.
constexpr int kNvmlSuccess = 0;
constexpr int kNvmlInsufficientSize = 7;
constexpr int kNvmlClockSm = 1;
constexpr int kNvmlClockMemory = 2;
constexpr int kNvmlDieSensor = 0;

}  // namespace

template <typename... Args>
int Nvml::call(const char* name, Args... args) const {
  void* function = library_ != nullptr ? ::dlsym(library_, name) : nullptr;
  return function != nullptr ? reinterpret_cast<int (*)(Args...)>(function)(args...) : -1;
}

Nvml::Nvml() : library_(::dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL)) {
  if (call("nvmlInit_v2") != kNvmlSuccess) library_ = nullptr;
}

void Nvml::select(const std::string& uuid) {
  const auto find = [&](const std::string& name) {
    return call("nvmlDeviceGetHandleByUUID", name.c_str(), &device_) == kNvmlSuccess;
  };
  if (!find(uuid) && !find("MIG" + uuid.substr(uuid.find('-')))) {
    device_ = nullptr;
    return;
  }
  if (call("nvmlDeviceGetDeviceHandleFromMigDeviceHandle", device_, &whole_gpu_) != kNvmlSuccess) whole_gpu_ = device_;
  call("nvmlDeviceGetMaxClockInfo", whole_gpu_, kNvmlClockSm, &max_sm_clock_mhz_);
}

std::optional<std::string> Nvml::driver_version() const {
  std::array<char, 96> text{};
  if (call("nvmlSystemGetDriverVersion", text.data(), unsigned{text.size() - 1}) != kNvmlSuccess) return std::nullopt;
  return text.data();
}

GpuState Nvml::state() const {
  if (device_ == nullptr) return {};
  GpuState state{.max_sm_clock_mhz = max_sm_clock_mhz_};
  call("nvmlDeviceGetClockInfo", whole_gpu_, kNvmlClockSm, &state.sm_clock_mhz);
  call("nvmlDeviceGetClockInfo", whole_gpu_, kNvmlClockMemory, &state.memory_clock_mhz);
  unsigned long long reasons = 0;
  call("nvmlDeviceGetCurrentClocksThrottleReasons", whole_gpu_, &reasons);
  state.clock_reasons = reasons;
  // Asked with no room for the list, NVML answers with its length.
  unsigned processes = 0;
  const int listed = call("nvmlDeviceGetComputeRunningProcesses_v3", device_, &processes, static_cast<void*>(nullptr));
  if (listed == kNvmlInsufficientSize) state.compute_processes = processes;
  return state;
}

std::optional<std::uint64_t> Nvml::energy_mj() const {
  unsigned long long used = 0;
  if (device_ == nullptr || device_ != whole_gpu_) return std::nullopt;
  if (call("nvmlDeviceGetTotalEnergyConsumption", device_, &used) != kNvmlSuccess) return std::nullopt;
  return used;
}

std::uint32_t Nvml::celsius() const {
  unsigned degrees = 0;
  if (device_ != nullptr) call("nvmlDeviceGetTemperature", whole_gpu_, kNvmlDieSensor, &degrees);
  return degrees;
}

}  // namespace ptxtune::driver
