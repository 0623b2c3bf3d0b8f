#include <algorithm>
#include <cstring>

#include "fake/driver/context.hpp"
#include "fake/driver/mischief.hpp"

namespace ptxtune::fake {
namespace {

/// The real driver stages this much pageable memory without waiting for the stream.
constexpr std::size_t kStagedBytes = 64 * 1024;

/// The unit of cuMemMap.
constexpr std::size_t kMappedPageBytes = 2U << 20U;

std::uint64_t free_bytes(const Context& context) {
  const std::uint64_t usable = context.model.memory_bytes - context.model.memory_bytes / 64;
  return usable - std::min(usable, context.memory.device_bytes());
}

/// The check made at the call. Memory that is freed before the work runs gives a fault then.
void check_range(const Context& context, CUdeviceptr address, std::size_t bytes) {
  require(bytes == 0 || context.memory.find(address, bytes) != nullptr, CUDA_ERROR_INVALID_VALUE,
          "a range outside any allocation");
}

std::byte* device_bytes(const Context& context, CUdeviceptr address, std::size_t bytes) {
  std::byte* found = context.memory.view(address, bytes).data();
  require(found != nullptr, CUDA_ERROR_ILLEGAL_ADDRESS, "a copy or a memset of freed memory");
  return found;
}

/// The device's address for page-locked host memory; 0 for pageable memory.
CUdeviceptr pinned_address(const Context& context, const void* host) {
  const Allocation* found = context.memory.find_host(host);
  return found == nullptr ? 0 : found->address + (static_cast<const std::byte*>(host) - found->mapping.data());
}

struct Elements {
  CUdeviceptr first;
  std::size_t width;
  std::size_t count;
  std::size_t pitch;
};

CUresult set_elements(const char* name, Elements elements, unsigned value, CUstream stream) {
  return in_context(name, [&](Context& context) {
    const std::size_t bytes = elements.count == 0 ? 0 : (elements.count - 1) * elements.pitch + elements.width;
    check_range(context, elements.first, bytes);
    context.enqueue(stream, [=](Context& later, bool in_graph) {
      for (std::size_t i = 0; i < elements.count; ++i)
        std::memcpy(device_bytes(later, elements.first + i * elements.pitch, elements.width), &value, elements.width);
      later.timeline.pass_transfer(bytes, in_graph);
    });
  });
}

/// `name` is the API function, and `kind` the word for the log.
struct Transfer {
  const char* name;
  const char* kind;
  std::size_t bytes;

  void run(Context& context, void* to, const void* from, bool in_graph) const {
    std::memmove(to, from, bytes);
    if (gives_wrong_bytes(name)) static_cast<std::byte*>(to)[bytes / 2] ^= std::byte{0x40};
    context.timeline.pass_transfer(bytes, in_graph);
    log_event({kind, std::to_string(bytes)});
  }

  void enqueue(Context& context, CUstream stream, CUdeviceptr to, CUdeviceptr from) const {
    check_range(context, to, bytes);
    check_range(context, from, bytes);
    context.enqueue(stream, [*this, to, from](Context& later, bool in_graph) {
      run(later, device_bytes(later, to, bytes), device_bytes(later, from, bytes), in_graph);
    });
  }
};

Context& synchronised(Context& context, CUstream stream) {
  Context::forbid_in_capture(*context.stream(stream));
  context.drain(*context.stream(stream));
  return context;
}

}  // namespace

extern "C" {

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) {
  return in_context(__func__, [&](Context& context) {
    result_at(free) = free_bytes(context);
    result_at(total) = context.model.memory_bytes;
  });
}

CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t bytes) {
  return in_context(__func__, [&](Context& context) {
    context.forbid_in_any_capture();
    require(bytes != 0, CUDA_ERROR_INVALID_VALUE, "an allocation of no bytes");
    require(bytes <= free_bytes(context), CUDA_ERROR_OUT_OF_MEMORY);
    result_at(address) = context.memory.allocate(bytes).address;
    log_event({"alloc", std::to_string(bytes)});
  });
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  return in_context(__func__, [&](Context& context) {
    context.drain_all();
    if (address != 0) context.memory.free(address);
  });
}

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp* /*kind*/,
                                       CUmemAllocationGranularity_flags /*which*/) {
  return guarded(__func__, [&] { result_at(bytes) = kMappedPageBytes; });
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t bytes, size_t /*alignment*/, CUdeviceptr /*wanted*/,
                             unsigned long long /*flags*/) {
  return in_context(__func__, [&](Context& context) { result_at(address) = context.memory.reserve(bytes); });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t /*bytes*/) {
  return in_context(__func__, [&](Context& context) { context.memory.unreserve(address); });
}

/// The memory comes with the mapping, so a handle is only its size.
CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t bytes, const CUmemAllocationProp* /*kind*/,
                     unsigned long long /*flags*/) {
  return in_context(__func__, [&](Context& context) {
    require(bytes != 0 && bytes % kMappedPageBytes == 0, CUDA_ERROR_INVALID_VALUE, "not a number of whole pages");
    require(bytes <= free_bytes(context), CUDA_ERROR_OUT_OF_MEMORY);
    result_at(handle) = bytes;
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle /*handle*/) {
  return guarded(__func__, [] {});
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long /*flags*/) {
  return in_context(__func__, [&](Context& context) {
    require(offset == 0 && bytes == handle && address % kMappedPageBytes == 0, CUDA_ERROR_INVALID_VALUE);
    context.memory.map(address, bytes);
  });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t /*bytes*/) {
  return in_context(__func__, [&](Context& context) {
    context.drain_all();
    context.memory.unmap(address);
  });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc* /*access*/, size_t /*count*/) {
  return in_context(__func__, [&](Context& context) { check_range(context, address, bytes); });
}

CUresult cuMemHostAlloc(void** pointer, size_t bytes, unsigned /*flags*/) {
  return in_context(__func__, [&](Context& context) {
    context.forbid_in_any_capture();
    result_at(pointer) = bytes == 0 ? nullptr : context.memory.allocate(bytes, true).mapping.data();
  });
}

CUresult cuMemFreeHost(void* pointer) {
  return in_context(__func__, [&](Context& context) {
    context.drain_all();
    if (pointer != nullptr) context.memory.free(pinned_address(context, pointer));
  });
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr* address, void* pointer, unsigned flags) {
  return in_context(__func__, [&](Context& context) {
    require(flags == 0 && pinned_address(context, pointer) != 0, CUDA_ERROR_INVALID_VALUE);
    result_at(address) = pinned_address(context, pointer);
  });
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  const Transfer upload{__func__, "upload", bytes};
  return in_context(__func__, [&](Context& context) {
    if (bytes == 0) return;
    if (const CUdeviceptr pinned = pinned_address(context, from)) return upload.enqueue(context, stream, to, pinned);
    check_range(context, to, bytes);
    if (context.stream(stream)->capture) {
      return context.enqueue(stream, [=](Context& later, bool in_graph) {
        upload.run(later, device_bytes(later, to, bytes), from, in_graph);
      });
    }
    if (bytes > kStagedBytes)
      return upload.run(synchronised(context, stream), device_bytes(context, to, bytes), from, false);
    context.enqueue(stream, [=, staged = std::string(static_cast<const char*>(from), bytes)](Context& later, bool) {
      upload.run(later, device_bytes(later, to, bytes), staged.data(), false);
    });
  });
}

CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  const Transfer download{__func__, "download", bytes};
  return in_context(__func__, [&](Context& context) {
    if (bytes == 0) return;
    if (const CUdeviceptr pinned = pinned_address(context, to)) return download.enqueue(context, stream, pinned, from);
    check_range(context, from, bytes);
    download.run(synchronised(context, stream), to, device_bytes(context, from, bytes), false);
  });
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  const Transfer copy{__func__, "copy", bytes};
  return in_context(__func__, [&](Context& context) {
    if (bytes != 0) copy.enqueue(context, stream, to, from);
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  return in_context(__func__, [&](Context& context) {
    if (bytes == 0) return;
    check_range(context, to, bytes);
    context.enqueue(stream, [=](Context& later, bool in_graph) {
      device_bytes(later, to, bytes);
      Allocation& owner = *later.memory.find(to, bytes);
      owner.mapping.fill(to - owner.address, bytes, value);
      later.timeline.pass_transfer(bytes, in_graph);
      log_event({"memset", std::to_string(bytes)});
    });
  });
}

CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  return set_elements(__func__, {to, sizeof value, count, sizeof value}, value, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return set_elements(__func__, {to, sizeof value, count, sizeof value}, value, stream);
}

CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height,
                            CUstream stream) {
  return width == 1 ? set_elements(__func__, {to, sizeof value, height, pitch}, value, stream)
                    : CUDA_ERROR_NOT_SUPPORTED;
}

}  // extern "C"

}  // namespace ptxtune::fake
