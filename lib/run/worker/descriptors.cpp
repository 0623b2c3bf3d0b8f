#include "worker/descriptors.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/files.hpp"
#include "driver/device.hpp"
#include "worker/rejection.hpp"

namespace ptxtune::worker {
namespace {

CUtensorMapDataType tensor_type(ElementType type) {
  if (type == ElementType::kF16) return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
  if (type == ElementType::kBF16) return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
  if (type == ElementType::kF32) return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
  if (type == ElementType::kF64) return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
  if (type == ElementType::kI32) return CU_TENSOR_MAP_DATA_TYPE_INT32;
  if (type == ElementType::kI64) return CU_TENSOR_MAP_DATA_TYPE_INT64;
  constexpr std::array kUnsigned{CU_TENSOR_MAP_DATA_TYPE_UINT8, CU_TENSOR_MAP_DATA_TYPE_UINT16,
                                 CU_TENSOR_MAP_DATA_TYPE_UINT32, CU_TENSOR_MAP_DATA_TYPE_UINT64};
  return kUnsigned.at(std::countr_zero(size_of(type)));
}

/// The driver's enumerations go none, `least` bytes, twice that, and so on.
template <typename Enum>
Enum by_bytes(std::uint64_t bytes, std::uint64_t least) {
  return static_cast<Enum>(std::bit_width(bytes / least));
}

std::string encoded(const TensorMap& map, ElementType type, CUdeviceptr address) {
  std::array<cuuint64_t, 5> shape{};
  std::array<cuuint64_t, 5> strides{};
  std::array<cuuint32_t, 5> box{};
  const std::array<cuuint32_t, 5> steps{1, 1, 1, 1, 1};
  for (std::size_t axis = 0; axis < map.shape.size(); ++axis) {
    shape.at(axis) = map.shape[axis];
    strides.at(axis) = map.stride(axis) * size_of(type);
    box.at(axis) = static_cast<cuuint32_t>(map.box[axis]);
  }
  std::array<CUtensorMap, 1> made{};
  driver::check(driver::call(driver::api().cuTensorMapEncodeTiled, made.data(), tensor_type(type),
                             static_cast<cuuint32_t>(map.shape.size()), std::bit_cast<void*>(address), shape.data(),
                             &strides[1], box.data(), steps.data(), by_bytes<CUtensorMapInterleave>(map.interleave, 16),
                             by_bytes<CUtensorMapSwizzle>(map.swizzle, 32),
                             by_bytes<CUtensorMapL2promotion>(map.l2_promotion, 64),
                             map.fill == TensorMap::Fill::kNan ? CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA
                                                               : CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
                "making a tensor map");
  // Up to CUDA 13.1, the driver may set a bit that makes Blackwell read past a small tensor. Earlier GPUs ignore it.
  constexpr std::uint32_t kLastFaultyDriver = 13010;
  constexpr std::uint64_t kSmallTensorBytes = 128 << 10;
  std::uint64_t last_byte = 0;
  for (std::size_t axis = 0; axis < map.shape.size(); ++axis) last_byte += (shape.at(axis) - 1) * strides.at(axis);
  if (driver::Device::cuda_version() <= kLastFaultyDriver && last_byte + 1 < kSmallTensorBytes)
    made[0].opaque[1] &= ~(std::uint64_t{1} << 21U);
  return std::string(bytes_of(made));
}

CUarray_format texel_format(ElementType type) {
  if (is_float(type)) return type == ElementType::kF16 ? CU_AD_FORMAT_HALF : CU_AD_FORMAT_FLOAT;
  constexpr std::array kUnsigned{CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16, CU_AD_FORMAT_UNSIGNED_INT32};
  constexpr std::array kSigned{CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT16, CU_AD_FORMAT_SIGNED_INT32};
  return (is_signed_integer(type) ? kSigned : kUnsigned).at(std::countr_zero(size_of(type)));
}

CUDA_TEXTURE_DESC sampling_of(const Texture& texture, ElementType type) {
  static_assert(static_cast<int>(Texture::Addressing::kWrap) == CU_TR_ADDRESS_MODE_WRAP &&
                static_cast<int>(Texture::Addressing::kBorder) == CU_TR_ADDRESS_MODE_BORDER);
  CUDA_TEXTURE_DESC sampling{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    sampling.addressMode[axis] =
        static_cast<CUaddress_mode>(texture.addressing[std::min(axis, texture.addressing.size() - 1)]);
  }
  sampling.filterMode = texture.filter == Texture::Filter::kLinear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
  if (texture.normalized) sampling.flags |= CU_TRSF_NORMALIZED_COORDINATES;
  if (!is_float(type) && !texture.as_float) sampling.flags |= CU_TRSF_READ_AS_INTEGER;
  return sampling;
}

std::unique_ptr<driver::TextureObject> made_texture(const Texture& texture, ElementType type, CUdeviceptr address) {
  const auto channels = static_cast<unsigned>(texture.channels);
  const std::size_t row_bytes = texture.shape[0] * channels * size_of(type);
  std::array<std::size_t, 3> size{};
  std::ranges::copy(texture.shape, size.begin());
  if (texture.array) {
    const CUDA_ARRAY3D_DESCRIPTOR layout{size[0], size[1], size[2], texel_format(type), channels, 0};
    return std::make_unique<driver::TextureObject>(layout, address, row_bytes, sampling_of(texture, type));
  }
  CUDA_RESOURCE_DESC memory{.resType = size[1] == 0 ? CU_RESOURCE_TYPE_LINEAR : CU_RESOURCE_TYPE_PITCH2D};
  if (size[1] == 0) memory.res.linear = {address, texel_format(type), channels, row_bytes};
  if (size[1] != 0) memory.res.pitch2D = {address, texel_format(type), channels, size[0], size[1], row_bytes};
  return std::make_unique<driver::TextureObject>(memory, sampling_of(texture, type));
}

std::string excess_of(const Patch& patch) {
  const auto* map = std::get_if<TensorMap>(&patch.descriptor);
  if (map == nullptr)
    return fmt::format("a texture of shape [{}]", fmt::join(std::get<Texture>(patch.descriptor).shape, ", "));
  std::uint64_t bytes = size_of(patch.type);
  for (const std::uint64_t extent : map->box) bytes *= extent;
  return fmt::format("a tensor map of shape [{}] with a box of {} bytes, which must fit shared memory",
                     fmt::join(map->shape, ", "), bytes);
}

}  // namespace

std::string Descriptors::bytes(const Patch& patch, driver::Span buffer, std::uint64_t offset) {
  if (const auto problem = descriptor_problem(patch.descriptor, patch.type, offset, buffer.bytes)) {
    throw Rejection(Status::kOverLimit, "'{}': {}", patch.buffer, *problem);
  }
  try {
    return make(patch, buffer.address + offset);
  } catch (const driver::CudaError& error) {
    // Every rule that all GPUs share is kept, so what is left is this one's sizes.
    if (error.code() != CUDA_ERROR_INVALID_VALUE) throw;
    throw Rejection(Status::kOverLimit, "'{}': this GPU does not take {}", patch.buffer, excess_of(patch));
  }
}

std::string Descriptors::make(const Patch& patch, CUdeviceptr address) {
  if (const auto* map = std::get_if<TensorMap>(&patch.descriptor)) return encoded(*map, patch.type, address);

  Patch wanted = patch;
  wanted.offset = 0;
  auto made = std::ranges::find(textures_, wanted, &Made::patch);
  if (made == textures_.end()) {
    made = textures_.insert(made, {wanted, made_texture(std::get<Texture>(patch.descriptor), patch.type, address)});
    made->texture->fill(stream_);
  }
  return std::string(bytes_of(std::array{made->texture->handle()}));
}

void Descriptors::forget(const std::string& buffer) {
  std::erase_if(textures_, [&](const Made& made) { return made.patch.buffer == buffer; });
}

void Descriptors::refresh(const std::string& buffer) const {
  for (const Made& made : textures_) {
    if (made.patch.buffer == buffer) made.texture->fill(stream_);
  }
}

}  // namespace ptxtune::worker
