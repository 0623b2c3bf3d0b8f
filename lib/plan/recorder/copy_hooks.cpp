#include "recorder/interpose.hpp"
#include "recorder/real.hpp"
#include "recorder/recorder.hpp"

namespace ptxtune::recorder {
namespace {

void copying(CUdeviceptr source, CUdeviceptr target, std::optional<std::uint64_t> bytes, CUstream stream = nullptr) {
  if (const Watch watch(stream); watch) watch->copy(source, target, bytes, stream);
}

template <typename Copy>
void copying_rows(const Copy& copy, size_t rows, CUstream stream = nullptr) {
  const auto address = [](CUmemorytype type, CUdeviceptr device) {
    return type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED ? device : 0;
  };
  const bool is_one_run = rows <= 1 && copy.srcY == 0;
  copying(address(copy.srcMemoryType, copy.srcDevice + copy.srcXInBytes), address(copy.dstMemoryType, copy.dstDevice),
          is_one_run ? std::optional(copy.WidthInBytes) : std::nullopt, stream);
}

template <typename Word>
void filling(CUdeviceptr target, Word value, size_t count, CUstream stream = nullptr) {
  const Watch watch(stream);
  Region* const region = watch ? watch->addresses.find(target) : nullptr;
  if (region == nullptr) return;
  const auto byte = static_cast<std::uint8_t>(value);
  const bool sets_all = target == region->start && count * sizeof value == region->memory.bytes;
  watch->stage.before_fill(
      *region, sets_all && value == static_cast<Word>(byte * 0x01010101U) ? std::optional(byte) : std::nullopt);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
extern "C" {

CUresult cuMemcpy(CUdeviceptr target, CUdeviceptr source, size_t bytes) {
  copying(source, target, bytes);
  return PTXTUNE_REAL(cuMemcpy)(target, source, bytes);
}

CUresult cuMemcpyAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream) {
  copying(source, target, bytes, stream);
  return PTXTUNE_REAL(cuMemcpyAsync)(target, source, bytes, stream);
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr target, const void* source, size_t bytes) {
  copying(0, target, bytes);
  return PTXTUNE_REAL(cuMemcpyHtoD_v2)(target, source, bytes);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr target, const void* source, size_t bytes, CUstream stream) {
  copying(0, target, bytes, stream);
  return PTXTUNE_REAL(cuMemcpyHtoDAsync_v2)(target, source, bytes, stream);
}

CUresult cuMemcpyDtoH_v2(void* target, CUdeviceptr source, size_t bytes) {
  copying(source, 0, bytes);
  return PTXTUNE_REAL(cuMemcpyDtoH_v2)(target, source, bytes);
}

CUresult cuMemcpyDtoHAsync_v2(void* target, CUdeviceptr source, size_t bytes, CUstream stream) {
  copying(source, 0, bytes, stream);
  return PTXTUNE_REAL(cuMemcpyDtoHAsync_v2)(target, source, bytes, stream);
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr target, CUdeviceptr source, size_t bytes) {
  copying(source, target, bytes);
  return PTXTUNE_REAL(cuMemcpyDtoD_v2)(target, source, bytes);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream) {
  copying(source, target, bytes, stream);
  return PTXTUNE_REAL(cuMemcpyDtoDAsync_v2)(target, source, bytes, stream);
}

CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D* copy) {
  copying_rows(*copy, copy->Height);
  return PTXTUNE_REAL(cuMemcpy2D_v2)(copy);
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D* copy, CUstream stream) {
  copying_rows(*copy, copy->Height, stream);
  return PTXTUNE_REAL(cuMemcpy2DAsync_v2)(copy, stream);
}

CUresult cuMemcpy3D_v2(const CUDA_MEMCPY3D* copy) {
  copying_rows(*copy, copy->Height * copy->Depth + copy->srcZ);
  return PTXTUNE_REAL(cuMemcpy3D_v2)(copy);
}

CUresult cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* copy, CUstream stream) {
  copying_rows(*copy, copy->Height * copy->Depth + copy->srcZ, stream);
  return PTXTUNE_REAL(cuMemcpy3DAsync_v2)(copy, stream);
}

CUresult cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D* copy) {
  copying_rows(*copy, copy->Height);
  return PTXTUNE_REAL(cuMemcpy2DUnaligned_v2)(copy);
}

CUresult cuMemsetD8_v2(CUdeviceptr target, unsigned char value, size_t count) {
  filling(target, value, count);
  return PTXTUNE_REAL(cuMemsetD8_v2)(target, value, count);
}

CUresult cuMemsetD8Async(CUdeviceptr target, unsigned char value, size_t count, CUstream stream) {
  filling(target, value, count, stream);
  return PTXTUNE_REAL(cuMemsetD8Async)(target, value, count, stream);
}

CUresult cuMemsetD16_v2(CUdeviceptr target, unsigned short value, size_t count) {
  filling(target, value, count);
  return PTXTUNE_REAL(cuMemsetD16_v2)(target, value, count);
}

CUresult cuMemsetD16Async(CUdeviceptr target, unsigned short value, size_t count, CUstream stream) {
  filling(target, value, count, stream);
  return PTXTUNE_REAL(cuMemsetD16Async)(target, value, count, stream);
}

CUresult cuMemsetD32_v2(CUdeviceptr target, unsigned value, size_t count) {
  filling(target, value, count);
  return PTXTUNE_REAL(cuMemsetD32_v2)(target, value, count);
}

CUresult cuMemsetD32Async(CUdeviceptr target, unsigned value, size_t count, CUstream stream) {
  filling(target, value, count, stream);
  return PTXTUNE_REAL(cuMemsetD32Async)(target, value, count, stream);
}

CUresult cuMemsetD2D8_v2(CUdeviceptr target, size_t pitch, unsigned char value, size_t width, size_t height) {
  copying(0, target, std::nullopt);
  return PTXTUNE_REAL(cuMemsetD2D8_v2)(target, pitch, value, width, height);
}

CUresult cuMemsetD2D8Async(CUdeviceptr target, size_t pitch, unsigned char value, size_t width, size_t height,
                           CUstream stream) {
  copying(0, target, std::nullopt, stream);
  return PTXTUNE_REAL(cuMemsetD2D8Async)(target, pitch, value, width, height, stream);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)

const Hooks kCopyHooks{PTXTUNE_HOOK(cuMemcpy),
                       PTXTUNE_HOOK(cuMemcpyAsync),
                       PTXTUNE_HOOK(cuMemcpyHtoD_v2),
                       PTXTUNE_HOOK(cuMemcpyHtoDAsync_v2),
                       PTXTUNE_HOOK(cuMemcpyDtoH_v2),
                       PTXTUNE_HOOK(cuMemcpyDtoHAsync_v2),
                       PTXTUNE_HOOK(cuMemcpyDtoD_v2),
                       PTXTUNE_HOOK(cuMemcpyDtoDAsync_v2),
                       PTXTUNE_HOOK(cuMemcpy2D_v2),
                       PTXTUNE_HOOK(cuMemcpy2DAsync_v2),
                       PTXTUNE_HOOK(cuMemcpy3D_v2),
                       PTXTUNE_HOOK(cuMemcpy3DAsync_v2),
                       PTXTUNE_HOOK(cuMemcpy2DUnaligned_v2),
                       PTXTUNE_HOOK(cuMemsetD8_v2),
                       PTXTUNE_HOOK(cuMemsetD8Async),
                       PTXTUNE_HOOK(cuMemsetD16_v2),
                       PTXTUNE_HOOK(cuMemsetD16Async),
                       PTXTUNE_HOOK(cuMemsetD32_v2),
                       PTXTUNE_HOOK(cuMemsetD32Async),
                       PTXTUNE_HOOK(cuMemsetD2D8_v2),
                       PTXTUNE_HOOK(cuMemsetD2D8Async)};

}  // namespace ptxtune::recorder
