#include "driver/device.hpp"

#include <array>
#include <filesystem>

#include "base/error.hpp"

namespace ptxtune::driver {

Device::Device(std::uint32_t ordinal) {
  try {
    check(api().cuInit(0), "starting the driver");
  } catch (const CudaError& error) {
    throw MachineError("no usable GPU: {}", error.what());
  }
  if (ordinal >= count()) throw MachineError("there is no GPU {}: {} visible, numbered from 0", ordinal, count());
  check(api().cuDeviceGet(&device_, static_cast<int>(ordinal)), "finding the GPU");
}

std::uint32_t Device::count() {
  int devices = 0;
  check(api().cuDeviceGetCount(&devices), "counting GPUs");
  return static_cast<std::uint32_t>(devices);
}

std::uint32_t Device::cuda_version() {
  int version = 0;
  check(api().cuDriverGetVersion(&version), "reading the driver's version");
  return static_cast<std::uint32_t>(version);
}

std::string Device::library_identity() {
  const std::filesystem::path file = library_path();
  std::error_code ignored;
  return fmt::format("{} {} {}", cuda_version(), file.filename().string(), std::filesystem::file_size(file, ignored));
}

std::string Device::name() const {
  std::array<char, 256> text{};
  check(api().cuDeviceGetName(text.data(), static_cast<int>(text.size() - 1), device_), "reading the GPU's name");
  return text.data();
}

std::string Device::uuid() const {
  CUuuid id{};
  check(api().cuDeviceGetUuid_v2(&id, device_), "reading the GPU's UUID");
  std::string text = "GPU-";
  for (int i = 0; i < 16; ++i) {
    const bool group_starts = i == 4 || i == 6 || i == 8 || i == 10;
    text += fmt::format("{}{:02x}", group_starts ? "-" : "", static_cast<unsigned char>(id.bytes[i]));
  }
  return text;
}

std::uint32_t Device::attribute(CUdevice_attribute which) const {
  int value = 0;
  return api().cuDeviceGetAttribute(&value, which, device_) == CUDA_SUCCESS ? static_cast<std::uint32_t>(value) : 0;
}

std::size_t Device::total_bytes() const {
  std::size_t total = 0;
  check(api().cuDeviceTotalMem_v2(&total, device_), "reading the GPU's memory size");
  return total;
}

bool Device::is_under_mps() const {
  constexpr int kMpsEnabled = 133;  // Older headers lack its name.
  return attribute(static_cast<CUdevice_attribute>(kMpsEnabled)) != 0;
}

void Device::open() {
  check(api().cuDevicePrimaryCtxRetain(&context_, device_), "creating a context");
  attach_thread();
  call(api().cuCtxGetLimit, &first_stack_bytes_, CU_LIMIT_STACK_SIZE);
}

void Device::release_stacks() const { call(api().cuCtxSetLimit, CU_LIMIT_STACK_SIZE, first_stack_bytes_); }

void Device::attach_thread() const { check(api().cuCtxSetCurrent(context_), "entering the context"); }

std::size_t Device::free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(api().cuMemGetInfo_v2(&free, &total), "reading free device memory");
  return free;
}

bool Device::release_kept_lines() { return call(api().cuCtxResetPersistingL2Cache) == CUDA_SUCCESS; }

}  // namespace ptxtune::driver
