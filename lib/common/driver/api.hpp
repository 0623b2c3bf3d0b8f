#pragma once

#include <cuda.h>

#include <filesystem>
#include <stdexcept>
#include <string>

// Every driver function that ptxtune calls, under the name that libcuda.so.1 exports.
#define PTXTUNE_DRIVER_FUNCTIONS(X)              \
  X(cuInit)                                      \
  X(cuDriverGetVersion)                          \
  X(cuGetErrorName)                              \
  X(cuGetErrorString)                            \
  X(cuDeviceGetCount)                            \
  X(cuDeviceGet)                                 \
  X(cuDeviceGetName)                             \
  X(cuDeviceGetUuid_v2)                          \
  X(cuDeviceGetAttribute)                        \
  X(cuDeviceTotalMem_v2)                         \
  X(cuDevicePrimaryCtxRetain)                    \
  X(cuCtxSetCurrent)                             \
  X(cuMemGetInfo_v2)                             \
  X(cuMemAlloc_v2)                               \
  X(cuMemFree_v2)                                \
  X(cuMemHostAlloc)                              \
  X(cuMemFreeHost)                               \
  X(cuMemHostGetDevicePointer_v2)                \
  X(cuMemcpyHtoDAsync_v2)                        \
  X(cuMemcpyDtoHAsync_v2)                        \
  X(cuMemcpyDtoDAsync_v2)                        \
  X(cuMemsetD8Async)                             \
  X(cuModuleLoadDataEx)                          \
  X(cuModuleUnload)                              \
  X(cuModuleGetFunction)                         \
  X(cuModuleGetGlobal_v2)                        \
  X(cuFuncGetAttribute)                          \
  X(cuFuncSetAttribute)                          \
  X(cuFuncSetCacheConfig)                        \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
  X(cuLaunchKernelEx)                            \
  X(cuStreamCreate)                              \
  X(cuStreamDestroy_v2)                          \
  X(cuStreamSynchronize)                         \
  X(cuStreamWaitValue32_v2)                      \
  X(cuStreamBeginCapture_v2)                     \
  X(cuStreamEndCapture)                          \
  X(cuGraphInstantiateWithFlags)                 \
  X(cuGraphLaunch)                               \
  X(cuGraphExecDestroy)                          \
  X(cuGraphDestroy)                              \
  X(cuEventCreate)                               \
  X(cuEventDestroy_v2)                           \
  X(cuEventRecord)                               \
  X(cuEventSynchronize)

// Those that only some kernels need. Each is null where the driver lacks it; see call().
#define PTXTUNE_OPTIONAL_DRIVER_FUNCTIONS(X) \
  X(cuIpcOpenMemHandle_v2)                   \
  X(cuIpcCloseMemHandle)                     \
  X(cuCtxGetLimit)                           \
  X(cuCtxSetLimit)                           \
  X(cuCtxResetPersistingL2Cache)             \
  X(cuMemGetAllocationGranularity)           \
  X(cuMemAddressReserve)                     \
  X(cuMemAddressFree)                        \
  X(cuMemCreate)                             \
  X(cuMemRelease)                            \
  X(cuMemMap)                                \
  X(cuMemUnmap)                              \
  X(cuMemSetAccess)                          \
  X(cuOccupancyMaxActiveClusters)            \
  X(cuTensorMapEncodeTiled)                  \
  X(cuTexObjectCreate)                       \
  X(cuTexObjectDestroy)                      \
  X(cuArray3DCreate_v2)                      \
  X(cuArrayDestroy)                          \
  X(cuMemcpy3DAsync_v2)

namespace ptxtune::driver {

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name
#define PTXTUNE_DRIVER_MEMBER(name) decltype(&::name) name = nullptr;
  PTXTUNE_DRIVER_FUNCTIONS(PTXTUNE_DRIVER_MEMBER)
  PTXTUNE_OPTIONAL_DRIVER_FUNCTIONS(PTXTUNE_DRIVER_MEMBER)
#undef PTXTUNE_DRIVER_MEMBER
  /// The export "cuEventElapsedTime". CUDA 13's header renames it to a version that older drivers lack.
  CUresult (*event_elapsed_time)(float*, CUevent, CUevent) = nullptr;
  /// The export "cuFuncGetParamInfo", which drivers and headers have from CUDA 12.4 on.
  CUresult (*parameter_info)(CUfunction, std::size_t, std::size_t*, std::size_t*) = nullptr;
};

/// Opens libcuda.so.1 on first use. Throws MachineError when there is no driver, or one older than CUDA 12.
const Api& api();

/// Calls one of the optional functions.
template <typename Function, typename... Arguments>
CUresult call(Function* function, Arguments... arguments) {
  return function != nullptr ? function(arguments...) : CUDA_ERROR_NOT_SUPPORTED;
}

/// The file that libcuda.so.1 was loaded from, with links resolved.
std::filesystem::path library_path();

/// A failed driver call, with CUDA's name for the error.
class CudaError : public std::runtime_error {
 public:
  CudaError(CUresult code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] CUresult code() const { return code_; }
  /// True for an error of the hardware, the system or the GPU's other users, which says nothing about a kernel.
  [[nodiscard]] bool is_the_machines() const;

 private:
  CUresult code_;
};

/// Throws CudaError unless `result` is success. `doing` completes "while ...".
void check(CUresult result, const char* doing);

}  // namespace ptxtune::driver
