#include "driver/handles.hpp"

#include <array>
#include <cstdint>
#include "base/error.hpp"

namespace ptxtune::driver {

Event make_event() {
  CUevent event = nullptr;
  check(api().cuEventCreate(&event, CU_EVENT_DEFAULT), "creating an event");
  return Event(event);
}

void wait_for(const Event& event, const char* doing) { check(api().cuEventSynchronize(event.get()), doing); }

double elapsed_ms(const Event& start, const Event& stop) {
  float elapsed = 0;
  check(api().event_elapsed_time(&elapsed, start.get(), stop.get()), "reading an event's time");
  return elapsed;
}

Module load_module(const char* image) {
  std::array<char, 8192> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes this option's number in place of a pointer
  std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(std::uintptr_t{log.size() - 1})};
  CUmodule module = nullptr;
  try {
    check(api().cuModuleLoadDataEx(&module, image, options.size(), options.data(), values.data()),
          "loading the module");
  } catch (const CudaError& error) {
    if (log.front() == '\0') throw;
    throw CudaError(error.code(), std::string(error.what()) + ":\n" + log.data());
  }
  return Module(module);
}

DeviceMemory::DeviceMemory(std::size_t bytes) : bytes_(bytes) {
  check(api().cuMemAlloc_v2(&address_, bytes), "allocating device memory");
}

DeviceMemory::~DeviceMemory() {
  if (address_ != 0) api().cuMemFree_v2(address_);
}

BorrowedMemory::BorrowedMemory(const std::string& handle) {
  CUipcMemHandle bytes{};
  for (std::size_t i = 0; i < sizeof bytes.reserved; ++i)
    bytes.reserved[i] = static_cast<char>(std::stoi(handle.substr(2 * i, 2), nullptr, 16));
  try {
    check(call(api().cuIpcOpenMemHandle_v2, &address_, bytes, unsigned{CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS}),
          "opening lent memory");
  } catch (const CudaError& error) {
    throw MachineError("{}; the plan's inputs lay in another program's GPU memory, and were not kept", error.what());
  }
}

BorrowedMemory::~BorrowedMemory() { call(api().cuIpcCloseMemHandle, address_); }

PinnedMemory::PinnedMemory(std::size_t bytes) {
  void* memory = nullptr;
  check(api().cuMemHostAlloc(&memory, bytes, CU_MEMHOSTALLOC_DEVICEMAP), "allocating page-locked memory");
  memory_.reset(memory);
  check(api().cuMemHostGetDevicePointer_v2(&device_address_, memory, 0), "mapping page-locked memory");
}

}  // namespace ptxtune::driver
