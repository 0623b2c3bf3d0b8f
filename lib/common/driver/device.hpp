#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "driver/api.hpp"

namespace ptxtune::driver {

class Device {
 public:
  /// Initialises the driver. Throws MachineError when there is no such GPU.
  explicit Device(std::uint32_t ordinal);

  /// The GPUs that CUDA_VISIBLE_DEVICES leaves.
  static std::uint32_t count();
  /// As cuDriverGetVersion gives it: 13000.
  static std::uint32_t cuda_version();
  /// Changes whenever the driver's library does.
  static std::string library_identity();

  [[nodiscard]] CUdevice handle() const { return device_; }
  /// Null before open().
  [[nodiscard]] CUcontext context() const { return context_; }
  [[nodiscard]] std::string name() const;
  /// "GPU-" and five groups of hex digits, as nvidia-smi prints it.
  [[nodiscard]] std::string uuid() const;
  /// 0 where the driver does not know the attribute.
  [[nodiscard]] std::uint32_t attribute(CUdevice_attribute which) const;
  [[nodiscard]] std::size_t total_bytes() const;
  /// True when this process will be a client of the Multi-Process Service. Drivers before CUDA 12.3 do not tell.
  [[nodiscard]] bool is_under_mps() const;

  /// Creates the context, which lasts as long as the process, and makes it this thread's.
  void open();
  /// Makes the open context this thread's.
  void attach_thread() const;
  static std::size_t free_bytes();
  /// Gives back the memory that kernels with larger stacks have made the driver reserve since open().
  void release_stacks() const;
  /// Lets L2 evict the lines that were to go last like any others. Nothing may be queued. False where it cannot.
  static bool release_kept_lines();

 private:
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
  std::size_t first_stack_bytes_ = 0;
};

}  // namespace ptxtune::driver
