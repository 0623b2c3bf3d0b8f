#include "driver/api.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace ptxtune::driver {
namespace {

Api open_driver() {
  void* library = ::dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw MachineError("no NVIDIA driver: {}", ::dlerror());
  const auto resolve = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(::dlsym(library, name));
    if (function == nullptr) throw MachineError("the NVIDIA driver lacks {}; install driver 525 or newer", name);
  };
  Api table;
#define PTXTUNE_DRIVER_RESOLVE(name) resolve(table.name, #name);
  PTXTUNE_DRIVER_FUNCTIONS(PTXTUNE_DRIVER_RESOLVE)
#undef PTXTUNE_DRIVER_RESOLVE
#define PTXTUNE_DRIVER_FIND(name) table.name = reinterpret_cast<decltype(table.name)>(::dlsym(library, #name));
  PTXTUNE_OPTIONAL_DRIVER_FUNCTIONS(PTXTUNE_DRIVER_FIND)
#undef PTXTUNE_DRIVER_FIND
  resolve(table.event_elapsed_time, "cuEventElapsedTime");
  table.parameter_info = reinterpret_cast<decltype(table.parameter_info)>(::dlsym(library, "cuFuncGetParamInfo"));
  return table;
}

}  // namespace

const Api& api() {
  static const Api table = open_driver();
  return table;
}

std::filesystem::path library_path() {
  Dl_info library{};
  if (::dladdr(reinterpret_cast<void*>(api().cuInit), &library) == 0) return {};
  std::error_code ignored;
  return std::filesystem::canonical(library.dli_fname, ignored);
}

bool CudaError::is_the_machines() const {
  constexpr std::array kCodes{CUDA_ERROR_OUT_OF_MEMORY,        CUDA_ERROR_DEINITIALIZED,
                              CUDA_ERROR_DEVICE_UNAVAILABLE,   CUDA_ERROR_NO_DEVICE,
                              CUDA_ERROR_DEVICE_NOT_LICENSED,  CUDA_ERROR_ECC_UNCORRECTABLE,
                              CUDA_ERROR_NVLINK_UNCORRECTABLE, CUDA_ERROR_OPERATING_SYSTEM,
                              CUDA_ERROR_LAUNCH_TIMEOUT,       CUDA_ERROR_UNKNOWN};
  const bool of_system_or_mps = code_ >= CUDA_ERROR_SYSTEM_NOT_READY && code_ <= CUDA_ERROR_MPS_CLIENT_TERMINATED;
  return of_system_or_mps || std::ranges::count(kCodes, code_) > 0;
}

void check(CUresult result, const char* doing) {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  const char* meaning = nullptr;
  api().cuGetErrorName(result, &name);
  api().cuGetErrorString(result, &meaning);
  throw CudaError(result, fmt::format("{} ({}) while {}", name != nullptr ? name : "an unknown CUDA error",
                                      meaning != nullptr ? meaning : std::to_string(result), doing));
}

}  // namespace ptxtune::driver
