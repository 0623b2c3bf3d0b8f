#include "driver/local_arch.hpp"

#include "base/arch.hpp"
#include "base/error.hpp"
#include "driver/api.hpp"

namespace ptxtune::driver {

std::optional<std::string> local_arch() {
  try {
    CUdevice device = 0;
    int major = 0;
    int minor = 0;
    const bool found =
        api().cuInit(0) == CUDA_SUCCESS && api().cuDeviceGet(&device, 0) == CUDA_SUCCESS &&
        api().cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) == CUDA_SUCCESS &&
        api().cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device) == CUDA_SUCCESS;
    return found ? std::optional(Arch(major, minor).name()) : std::nullopt;
  } catch (const MachineError&) {
    return std::nullopt;
  }
}

int local_cuda_version() {
  try {
    int version = 0;
    return api().cuDriverGetVersion(&version) == CUDA_SUCCESS ? version : 0;
  } catch (const MachineError&) {
    return 0;
  }
}

}  // namespace ptxtune::driver
