#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace ptxtune::driver {

/// What is 0 could not be read.
struct GpuState {
  std::uint32_t sm_clock_mhz = 0;
  std::uint32_t max_sm_clock_mhz = 0;
  std::uint32_t memory_clock_mhz = 0;
  std::uint64_t clock_reasons = 0;  ///< NVML's mask.
  std::uint32_t compute_processes = 0;
};

/// Reads, and never changes, the GPU's state through libnvidia-ml.so.1. Where that is absent, nothing is known.
class Nvml {
 public:
  Nvml();

  /// Takes the UUID as Device gives it, also of a MIG instance.
  void select(const std::string& uuid);
  [[nodiscard]] std::optional<std::string> driver_version() const;
  [[nodiscard]] GpuState state() const;
  /// What the GPU has used since its driver was loaded. Nothing for a MIG instance, which is only a part of one.
  [[nodiscard]] std::optional<std::uint64_t> energy_mj() const;
  /// 0 where it cannot be read.
  [[nodiscard]] std::uint32_t celsius() const;

 private:
  /// NVML's return code, or -1 without the function.
  template <typename... Args>
  int call(const char* name, Args... args) const;

  void* library_ = nullptr;
  void* device_ = nullptr;
  void* whole_gpu_ = nullptr;  ///< A MIG instance has its own processes, and its GPU's clocks.
  unsigned max_sm_clock_mhz_ = 0;
};

}  // namespace ptxtune::driver
