#include <fstream>
#include <iterator>
#include <string>

#include "recorder/interpose.hpp"
#include "recorder/real.hpp"
#include "recorder/recorder.hpp"

namespace ptxtune::recorder {
namespace {

template <typename Handle>
CUresult loaded(CUresult result, Handle* module, const void* image) {
  if (const Watch watch; watch && result == CUDA_SUCCESS) watch->code.add_module(*module, image);
  return result;
}

template <typename Handle>
CUresult loaded_file(CUresult result, Handle* module, const char* path) {
  if (result != CUDA_SUCCESS) return result;
  std::ifstream file(path, std::ios::binary);
  return loaded(result, module, std::string(std::istreambuf_iterator<char>(file), {}).c_str());
}

/// `ask` takes the places for the address and the size, either of which the program may leave out.
template <typename Ask>
CUresult find_variable(const void* module, const char* name, CUdeviceptr* address, size_t* bytes, const Ask& ask) {
  CUdeviceptr own_address = 0;
  size_t own_bytes = 0;
  if (const CUresult result = ask(&own_address, &own_bytes); result != CUDA_SUCCESS) return result;
  if (const Watch watch; watch) watch->code.add_variable(module, name, own_address, own_bytes);
  if (address != nullptr) *address = own_address;
  if (bytes != nullptr) *bytes = own_bytes;
  return CUDA_SUCCESS;
}

CUresult watch_launch(const CUlaunchConfig& config, CUfunction function, void** parameters, void** extra,
                      const std::function<CUresult()>& start) {
  const Watch watch(config.hStream);
  return watch && function != nullptr ? watch->launch(config, function, parameters, extra, start) : start();
}

void settle() {
  if (const Watch watch; watch) watch->settle();
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
extern "C" {

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return loaded_file(PTXTUNE_REAL(cuModuleLoad)(module, path), module, path);
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return loaded(PTXTUNE_REAL(cuModuleLoadData)(module, image), module, image);
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options, void** values) {
  return loaded(PTXTUNE_REAL(cuModuleLoadDataEx)(module, image, count, options, values), module, image);
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) {
  return loaded(PTXTUNE_REAL(cuModuleLoadFatBinary)(module, image), module, image);
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* jit_options, void** jit_values,
                           unsigned jit_count, CUlibraryOption* options, void** values, unsigned count) {
  return loaded(
      PTXTUNE_REAL(cuLibraryLoadData)(library, image, jit_options, jit_values, jit_count, options, values, count),
      library, image);
}

CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* jit_options, void** jit_values,
                               unsigned jit_count, CUlibraryOption* options, void** values, unsigned count) {
  return loaded_file(
      PTXTUNE_REAL(cuLibraryLoadFromFile)(library, path, jit_options, jit_values, jit_count, options, values, count),
      library, path);
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  const CUresult result = PTXTUNE_REAL(cuLibraryGetModule)(module, library);
  if (const Watch watch; watch && result == CUDA_SUCCESS) watch->code.add_alias(*module, library);
  return result;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  const CUresult result = PTXTUNE_REAL(cuModuleGetFunction)(function, module, name);
  if (const Watch watch; watch && result == CUDA_SUCCESS) watch->code.add_kernel(*function, module, name, false);
  return result;
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  const CUresult result = PTXTUNE_REAL(cuLibraryGetKernel)(kernel, library, name);
  if (const Watch watch; watch && result == CUDA_SUCCESS) watch->code.add_kernel(*kernel, library, name, true);
  return result;
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  const CUresult result = PTXTUNE_REAL(cuKernelGetFunction)(function, kernel);
  if (const Watch watch; watch && result == CUDA_SUCCESS) watch->code.add_function(*function, kernel);
  return result;
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  return find_variable(module, name, address, bytes,
                       [&](auto... places) { return PTXTUNE_REAL(cuModuleGetGlobal_v2)(places..., module, name); });
}

CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library, const char* name) {
  return find_variable(library, name, address, bytes,
                       [&](auto... places) { return PTXTUNE_REAL(cuLibraryGetGlobal)(places..., library, name); });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** parameters, void** extra) {
  return watch_launch(*config, function, parameters, extra,
                      [&] { return PTXTUNE_REAL(cuLaunchKernelEx)(config, function, parameters, extra); });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y,
                        unsigned z, unsigned shared, CUstream stream, void** parameters, void** extra) {
  return watch_launch({grid_x, grid_y, grid_z, x, y, z, shared, stream}, function, parameters, extra, [&] {
    return PTXTUNE_REAL(cuLaunchKernel)(function, grid_x, grid_y, grid_z, x, y, z, shared, stream, parameters, extra);
  });
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x,
                                   unsigned y, unsigned z, unsigned shared, CUstream stream, void** parameters) {
  CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  cooperative.value.cooperative = 1;
  return watch_launch({grid_x, grid_y, grid_z, x, y, z, shared, stream, &cooperative, 1}, function, parameters, nullptr,
                      [&] {
                        return PTXTUNE_REAL(cuLaunchCooperativeKernel)(function, grid_x, grid_y, grid_z, x, y, z,
                                                                       shared, stream, parameters);
                      });
}

CUresult cuCtxDestroy_v2(CUcontext context) {
  settle();
  return PTXTUNE_REAL(cuCtxDestroy_v2)(context);
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
  settle();
  return PTXTUNE_REAL(cuDevicePrimaryCtxReset_v2)(device);
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  settle();
  return PTXTUNE_REAL(cuDevicePrimaryCtxRelease_v2)(device);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)

const Hooks kCodeHooks{PTXTUNE_HOOK(cuModuleLoad),
                       PTXTUNE_HOOK(cuModuleLoadData),
                       PTXTUNE_HOOK(cuModuleLoadDataEx),
                       PTXTUNE_HOOK(cuModuleLoadFatBinary),
                       PTXTUNE_HOOK(cuLibraryLoadData),
                       PTXTUNE_HOOK(cuLibraryLoadFromFile),
                       PTXTUNE_HOOK(cuLibraryGetModule),
                       PTXTUNE_HOOK(cuModuleGetFunction),
                       PTXTUNE_HOOK(cuLibraryGetKernel),
                       PTXTUNE_HOOK(cuKernelGetFunction),
                       PTXTUNE_HOOK(cuModuleGetGlobal_v2),
                       PTXTUNE_HOOK(cuLibraryGetGlobal),
                       PTXTUNE_HOOK(cuLaunchKernelEx),
                       PTXTUNE_HOOK(cuLaunchKernel),
                       PTXTUNE_HOOK(cuLaunchCooperativeKernel),
                       PTXTUNE_HOOK(cuCtxDestroy_v2),
                       PTXTUNE_HOOK(cuDevicePrimaryCtxReset_v2),
                       PTXTUNE_HOOK(cuDevicePrimaryCtxRelease_v2)};

}  // namespace ptxtune::recorder
