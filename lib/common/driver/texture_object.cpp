#include "driver/texture_object.hpp"

#include <algorithm>

namespace ptxtune::driver {

TextureObject::TextureObject(const CUDA_RESOURCE_DESC& memory, const CUDA_TEXTURE_DESC& sampling) {
  create(memory, sampling);
}

TextureObject::TextureObject(const CUDA_ARRAY3D_DESCRIPTOR& layout, CUdeviceptr source, std::size_t row_bytes,
                             const CUDA_TEXTURE_DESC& sampling) {
  CUarray array = nullptr;
  check(call(api().cuArray3DCreate_v2, &array, &layout), "making a texture's array");
  array_.reset(array);
  copy_.srcDevice = source;
  copy_.srcPitch = copy_.WidthInBytes = row_bytes;
  copy_.srcHeight = copy_.Height = std::max<std::size_t>(layout.Height, 1);
  copy_.Depth = std::max<std::size_t>(layout.Depth, 1);
  copy_.dstArray = array;
  CUDA_RESOURCE_DESC resource{.resType = CU_RESOURCE_TYPE_ARRAY};
  resource.res.array.hArray = array;
  create(resource, sampling);
}

TextureObject::~TextureObject() { call(api().cuTexObjectDestroy, texture_); }

void TextureObject::create(const CUDA_RESOURCE_DESC& resource, const CUDA_TEXTURE_DESC& sampling) {
  check(call(api().cuTexObjectCreate, &texture_, &resource, &sampling, nullptr), "making a texture");
}

void TextureObject::fill(Stream& stream) const {
  if (array_) stream.copy(copy_);
}

}  // namespace ptxtune::driver
