#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <string>

#include "fake/driver/context.hpp"
#include "fake/driver/mischief.hpp"

// A handle names a file in the lender's process, with the bytes as they were when the handle was made.
namespace ptxtune::fake {
namespace {

struct Handle {
  pid_t lender;
  int descriptor;
  std::uint64_t bytes;
};

}  // namespace

extern "C" {

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  return in_context(__func__, [&](Context& context) {
    static const int descriptor = ::memfd_create("lent", MFD_CLOEXEC);
    context.drain_all();
    const Allocation* lent = context.memory.find(address, 1);
    require(lent != nullptr && lent->address == address, CUDA_ERROR_INVALID_VALUE, "not an allocation");
    const Handle own{::getpid(), descriptor, lent->bytes};
    require(::pwrite(descriptor, lent->mapping.data(), own.bytes, 0) == static_cast<ssize_t>(own.bytes),
            CUDA_ERROR_OUT_OF_MEMORY);
    result_at(handle) = {};
    std::memcpy(handle->reserved, &own, sizeof own);
  });
}

CUresult cuIpcOpenMemHandle_v2(CUdeviceptr* address, CUipcMemHandle handle, unsigned /*flags*/) {
  return in_context(__func__, [&](Context& context) {
    Handle given{};
    std::memcpy(&given, handle.reserved, sizeof given);
    std::ifstream file("/proc/" + std::to_string(given.lender) + "/fd/" + std::to_string(given.descriptor));
    require(file.is_open(), CUDA_ERROR_INVALID_VALUE, "the lender has gone");
    const Allocation& copy = context.memory.allocate(given.bytes);
    file.read(reinterpret_cast<char*>(copy.mapping.data()), static_cast<std::streamsize>(given.bytes));
    result_at(address) = copy.address;
    log_event({"borrow", std::to_string(given.bytes)});
  });
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) { return cuMemFree_v2(address); }

}  // extern "C"

}  // namespace ptxtune::fake
