#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "driver/api.hpp"

/// One owner for each CUDA handle. Releasing ignores errors: after a device fault every call fails.
namespace ptxtune::driver {

template <auto Release>
struct Releaser {
  template <typename Handle>
  void operator()(Handle* handle) const {
    (api().*Release)(handle);
  }
};

template <typename Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

using Event = Owned<CUevent, &Api::cuEventDestroy_v2>;
using Module = Owned<CUmodule, &Api::cuModuleUnload>;
using Graph = Owned<CUgraphExec, &Api::cuGraphExecDestroy>;

Event make_event();
/// Waits for the work queued before the event.
void wait_for(const Event& event, const char* doing);
double elapsed_ms(const Event& start, const Event& stop);

/// `image` is a cubin, a fatbin or PTX. Throws CudaError with the driver's log.
Module load_module(const char* image);

class DeviceMemory {
 public:
  DeviceMemory() = default;
  explicit DeviceMemory(std::size_t bytes);
  DeviceMemory(DeviceMemory&& other) noexcept { *this = std::move(other); }
  DeviceMemory& operator=(DeviceMemory&& other) noexcept {
    std::swap(address_, other.address_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~DeviceMemory();

  [[nodiscard]] CUdeviceptr address() const { return address_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  CUdeviceptr address_ = 0;
  std::size_t bytes_ = 0;
};

/// Another process's allocation, mapped into this one.
class BorrowedMemory {
 public:
  /// `handle` is a CUipcMemHandle in hex. Throws MachineError.
  explicit BorrowedMemory(const std::string& handle);
  BorrowedMemory(const BorrowedMemory&) = delete;
  BorrowedMemory& operator=(const BorrowedMemory&) = delete;
  ~BorrowedMemory();

  [[nodiscard]] CUdeviceptr address() const { return address_; }

 private:
  CUdeviceptr address_ = 0;
};

/// Page-locked host memory that the device can address.
class PinnedMemory {
 public:
  explicit PinnedMemory(std::size_t bytes);

  [[nodiscard]] char* data() const { return static_cast<char*>(memory_.get()); }
  [[nodiscard]] CUdeviceptr device_address() const { return device_address_; }

 private:
  Owned<void*, &Api::cuMemFreeHost> memory_;
  CUdeviceptr device_address_ = 0;
};

}  // namespace ptxtune::driver
