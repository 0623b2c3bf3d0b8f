#include <algorithm>

#include <bit>
#include "recorder/interpose.hpp"
#include "recorder/real.hpp"
#include "recorder/recorder.hpp"

namespace ptxtune::recorder {
namespace {

CUresult allocated(CUresult result, const CUdeviceptr* start, size_t bytes, CUstream stream = nullptr) {
  const Watch watch(stream);
  if (!watch || result != CUDA_SUCCESS || bytes == 0) return result;
  watch->addresses.add(*start, {.bytes = bytes});
  if (const std::optional<std::uint8_t> byte = watch->fresh_byte) {
    PTXTUNE_REAL(cuMemsetD8Async)(*start, *byte, bytes, stream);
    PTXTUNE_REAL(cuStreamSynchronize)(stream);
  }
  return result;
}

template <typename Address>
CUresult allocated_for_both(CUresult result, const Address* start, size_t bytes) {
  if (const Watch watch; watch && result == CUDA_SUCCESS && bytes != 0)
    watch->addresses.add(std::bit_cast<CUdeviceptr>(*start), {.bytes = bytes, .host_sees = true});
  return result;
}

void freeing(CUdeviceptr start, size_t bytes = 1, CUstream stream = nullptr) {
  const Watch watch(stream);
  const Region* region = watch ? watch->addresses.find(start) : nullptr;
  if (region == nullptr) return;
  watch->stage.before_free(*region);
  watch->addresses.remove(start, bytes);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
extern "C" {

CUresult cuMemAlloc_v2(CUdeviceptr* start, size_t bytes) {
  return allocated(PTXTUNE_REAL(cuMemAlloc_v2)(start, bytes), start, bytes);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr* start, size_t* pitch, size_t width, size_t height, unsigned element) {
  const CUresult result = PTXTUNE_REAL(cuMemAllocPitch_v2)(start, pitch, width, height, element);
  return result == CUDA_SUCCESS ? allocated(result, start, *pitch * height) : result;
}

CUresult cuMemAllocAsync(CUdeviceptr* start, size_t bytes, CUstream stream) {
  return allocated(PTXTUNE_REAL(cuMemAllocAsync)(start, bytes, stream), start, bytes, stream);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* start, size_t bytes, CUmemoryPool pool, CUstream stream) {
  return allocated(PTXTUNE_REAL(cuMemAllocFromPoolAsync)(start, bytes, pool, stream), start, bytes, stream);
}

CUresult cuMemAllocManaged(CUdeviceptr* start, size_t bytes, unsigned flags) {
  return allocated_for_both(PTXTUNE_REAL(cuMemAllocManaged)(start, bytes, flags), start, bytes);
}

CUresult cuMemHostAlloc(void** start, size_t bytes, unsigned flags) {
  return allocated_for_both(PTXTUNE_REAL(cuMemHostAlloc)(start, bytes, flags), start, bytes);
}

CUresult cuMemAllocHost_v2(void** start, size_t bytes) {
  return allocated_for_both(PTXTUNE_REAL(cuMemAllocHost_v2)(start, bytes), start, bytes);
}

CUresult cuMemMap(CUdeviceptr start, size_t bytes, size_t offset, CUmemGenericAllocationHandle pages,
                  unsigned long long flags) {
  const CUresult result = PTXTUNE_REAL(cuMemMap)(start, bytes, offset, pages, flags);
  if (const Watch watch; watch && result == CUDA_SUCCESS) watch->addresses.add_pages(start, bytes);
  return result;
}

CUresult cuMemFree_v2(CUdeviceptr start) {
  freeing(start);
  return PTXTUNE_REAL(cuMemFree_v2)(start);
}

CUresult cuMemFreeAsync(CUdeviceptr start, CUstream stream) {
  freeing(start, 1, stream);
  return PTXTUNE_REAL(cuMemFreeAsync)(start, stream);
}

CUresult cuMemFreeHost(void* start) {
  freeing(std::bit_cast<CUdeviceptr>(start));
  return PTXTUNE_REAL(cuMemFreeHost)(start);
}

CUresult cuMemUnmap(CUdeviceptr start, size_t bytes) {
  freeing(start, bytes);
  return PTXTUNE_REAL(cuMemUnmap)(start, bytes);
}

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t axes, void* start,
                                const cuuint64_t* shape, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  const CUresult result = PTXTUNE_REAL(cuTensorMapEncodeTiled)(map, type, axes, start, shape, strides, box, steps,
                                                               interleave, swizzle, promotion, fill);
  const Watch watch;
  if (!watch || result != CUDA_SUCCESS) return result;
  if (std::any_of(steps, steps + axes, [](cuuint32_t step) { return step != 1; }))
    watch->trace.add_obstacle("makes a tensor map that skips elements");
  watch->addresses.add_tensor_map(*map, std::bit_cast<CUdeviceptr>(start),
                                  {type,
                                   {shape, shape + axes},
                                   {strides, strides + axes - 1},
                                   {box, box + axes},
                                   interleave,
                                   swizzle,
                                   promotion,
                                   fill});
  return result;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)

const Hooks kMemoryHooks{
    PTXTUNE_HOOK(cuMemAlloc_v2),           PTXTUNE_HOOK(cuMemAllocPitch_v2), PTXTUNE_HOOK(cuMemAllocAsync),
    PTXTUNE_HOOK(cuMemAllocFromPoolAsync), PTXTUNE_HOOK(cuMemAllocManaged),  PTXTUNE_HOOK(cuMemHostAlloc),
    PTXTUNE_HOOK(cuMemAllocHost_v2),       PTXTUNE_HOOK(cuMemMap),           PTXTUNE_HOOK(cuMemFree_v2),
    PTXTUNE_HOOK(cuMemFreeAsync),          PTXTUNE_HOOK(cuMemFreeHost),      PTXTUNE_HOOK(cuMemUnmap),
    PTXTUNE_HOOK(cuTensorMapEncodeTiled)};

}  // namespace ptxtune::recorder
