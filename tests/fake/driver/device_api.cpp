#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <thread>

#include "fake/driver/context.hpp"
#include "fake/driver/launch.hpp"
#include "fake/driver/mischief.hpp"
#include "fake/script/presence.hpp"

namespace ptxtune::fake {
namespace {

struct Machine {
  std::vector<DeviceModel> devices = visible_devices();
  std::mutex mutex;
  std::map<CUdevice, Context> contexts;
};

std::atomic<Machine*> started_machine = nullptr;
thread_local Context* thread_context = nullptr;

Machine& machine() {
  require(started_machine != nullptr, CUDA_ERROR_NOT_INITIALIZED);
  return *started_machine;
}

const DeviceModel& model_of(CUdevice device) {
  require(static_cast<std::size_t>(device) < machine().devices.size(), CUDA_ERROR_INVALID_DEVICE);
  return machine().devices[device];
}

std::int64_t device_attribute(const DeviceModel& model, CUdevice_attribute attribute) {
  const auto kMpsEnabled = static_cast<CUdevice_attribute>(133);  // Older headers lack its name.
  const std::map<CUdevice_attribute, std::int64_t> values{
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kMostThreads},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, kLargestBlock[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, kLargestBlock[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, kLargestBlock[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, kLargestGrid[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, kLargestGrid[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, kLargestGrid[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, kDefaultShared},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, model.shared_per_block},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, model.shared_per_block + kSharedStart},
      {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, kSharedStart},
      {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 65536},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, kLanes},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, kRegistersPerSm},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, kRegistersPerSm},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1'980'000},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 2'619'000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 5120},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, model.l2_mib << 20U},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, model.sm_count},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, model.threads_per_sm},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, model.blocks_per_sm},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, model.capability / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, model.capability % 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, settings().exclusive ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS : 0},
      {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, 0},
      {kMpsEnabled, !settings().mps_file.empty() && settings().cuda_version >= 12030 ? 1 : 0},
      {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 1},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
      {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, model.capability >= 90 ? 1 : 0}};
  require(values.contains(attribute), CUDA_ERROR_INVALID_VALUE, "an attribute that the fake driver lacks");
  return values.at(attribute);
}

void claim_device(const DeviceModel& model) {
  if (settings().exclusive) {
    require(settings().other_processes == 0 && announce_sole_context(model.index), CUDA_ERROR_DEVICE_UNAVAILABLE,
            "another process has the device");
  } else {
    announce_context(model.index);
  }
  log_event({"context", std::to_string(model.index)});
  std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(settings().start_ms));
}

}  // namespace

Context& current_context() {
  machine();
  require(thread_context != nullptr, CUDA_ERROR_INVALID_CONTEXT, "this thread has no context");
  return *thread_context;
}

extern "C" {

CUresult cuInit(unsigned flags) {
  return guarded(__func__, [&] {
    static Machine& found = *new Machine;
    require(flags == 0, CUDA_ERROR_INVALID_VALUE);
    require(!found.devices.empty(), CUDA_ERROR_NO_DEVICE);
    if (started_machine.exchange(&found) == nullptr) log_event({"init"});
  });
}

CUresult cuDriverGetVersion(int* version) {
  return guarded(__func__, [&] { result_at(version) = settings().cuda_version; });
}

/// Only optional functions are asked for so, and it has none of those.
CUresult cuGetProcAddress(const char* /*symbol*/, void** function, int /*version*/, cuuint64_t /*flags*/,
                          CUdriverProcAddressQueryResult* /*status*/) {
  return guarded(__func__, [&] { result_at(function) = nullptr; });
}

CUresult cuDeviceGetCount(int* count) {
  return guarded(__func__, [&] { result_at(count) = static_cast<int>(machine().devices.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return guarded(__func__, [&] {
    model_of(ordinal);
    result_at(device) = ordinal;
  });
}

CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
  return guarded(__func__,
                 [&] { std::snprintf(&result_at(name), std::max(room, 0), "%s", model_of(device).name.c_str()); });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return guarded(__func__, [&] { std::memcpy(result_at(uuid).bytes, model_of(device).uuid.data(), sizeof(CUuuid)); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return guarded(__func__, [&] { result_at(value) = static_cast<int>(device_attribute(model_of(device), attribute)); });
}

CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
  return guarded(__func__, [&] { result_at(bytes) = model_of(device).memory_bytes; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return guarded(__func__, [&] {
    const DeviceModel& model = model_of(device);
    const std::lock_guard lock(machine().mutex);
    if (!machine().contexts.contains(device)) claim_device(model);
    result_at(context) = reinterpret_cast<CUcontext>(&machine().contexts.try_emplace(device, model).first->second);
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return guarded(__func__, [&] {
    const std::lock_guard lock(machine().mutex);
    result_at(flags) = 0;
    result_at(active) = machine().contexts.contains(device) ? 1 : 0;
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return guarded(__func__, [&] {
    machine();
    thread_context = reinterpret_cast<Context*>(context);
  });
}

CUresult cuCtxGetLimit(std::size_t* value, CUlimit limit) {
  return in_context(__func__, [&](Context& context) {
    require(limit == CU_LIMIT_STACK_SIZE, CUDA_ERROR_UNSUPPORTED_LIMIT);
    result_at(value) = context.stack_bytes;
  });
}

CUresult cuCtxSetLimit(CUlimit limit, std::size_t value) {
  return in_context(__func__, [&](Context& context) {
    require(limit == CU_LIMIT_STACK_SIZE, CUDA_ERROR_UNSUPPORTED_LIMIT);
    context.drain_all();
    context.stack_bytes = value;
  });
}

CUresult cuCtxResetPersistingL2Cache() {
  return in_context(__func__, [&](Context& context) { context.timeline.release_kept_pages(); });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return guarded(__func__, [&] {
    machine();
    result_at(context) = reinterpret_cast<CUcontext>(thread_context);
  });
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return guarded(__func__, [&] {
    result_at(id) = 1 + (context != nullptr ? *reinterpret_cast<Context*>(context) : current_context()).model.index;
  });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return guarded(__func__, [&] {
    const Context& current = current_context();
    const std::lock_guard lock(machine().mutex);
    for (const auto& [ordinal, context] : machine().contexts) {
      if (&context == &current) result_at(device) = ordinal;
    }
  });
}

CUresult cuCtxSynchronize() {
  return in_context(__func__, [&](Context& context) { context.drain_all(); });
}

}  // extern "C"

}  // namespace ptxtune::fake
