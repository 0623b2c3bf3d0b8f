#pragma once

#include "driver/stream.hpp"

namespace ptxtune::driver {

/// A texture object, and the CUDA array behind it if it has one.
class TextureObject {
 public:
  /// Reads memory where it is.
  TextureObject(const CUDA_RESOURCE_DESC& memory, const CUDA_TEXTURE_DESC& sampling);
  /// Reads an array of this layout, which fill() copies from rows of `row_bytes` at `source`.
  TextureObject(const CUDA_ARRAY3D_DESCRIPTOR& layout, CUdeviceptr source, std::size_t row_bytes,
                const CUDA_TEXTURE_DESC& sampling);
  TextureObject(const TextureObject&) = delete;
  TextureObject& operator=(const TextureObject&) = delete;
  ~TextureObject();

  [[nodiscard]] CUtexObject handle() const { return texture_; }
  /// Queues the copy into its array, if it has one.
  void fill(Stream& stream) const;

 private:
  void create(const CUDA_RESOURCE_DESC& resource, const CUDA_TEXTURE_DESC& sampling);

  Owned<CUarray, &Api::cuArrayDestroy> array_;
  CUDA_MEMCPY3D copy_{.srcMemoryType = CU_MEMORYTYPE_DEVICE, .dstMemoryType = CU_MEMORYTYPE_ARRAY};
  CUtexObject texture_ = 0;
};

}  // namespace ptxtune::driver
