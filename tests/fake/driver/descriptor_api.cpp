#include <algorithm>

#include "fake/driver/context.hpp"

/// No instruction here uses a descriptor. Each holds what it was made from, so that a kernel can copy it out.
namespace ptxtune::fake {

extern "C" {

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* shape, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* /*steps*/, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                CUtensorMapFloatOOBfill fill) {
  return guarded(__func__, [&] {
    require(rank >= 1 && rank <= 5, CUDA_ERROR_INVALID_VALUE, "the tensor's rank");
    cuuint64_t* word = result_at(map).opaque;
    std::fill_n(word, CU_TENSOR_MAP_NUM_QWORDS, 0);
    *word++ = reinterpret_cast<std::uintptr_t>(address);
    for (const unsigned setting : std::initializer_list<unsigned>{type, rank, interleave, swizzle, promotion, fill})
      *word = *word << 8U | setting;
    *word |= cuuint64_t{1} << 21U;  // As drivers up to CUDA 13.1 may, whatever the tensor's size.
    std::uint64_t box_elements = 1;
    for (cuuint32_t axis = 0; axis < rank; ++axis) {
      require((box_elements *= box[axis]) < 1U << 18U, CUDA_ERROR_INVALID_VALUE, "the size of the box");
      require(axis == 0 || strides[axis - 1] % 16 == 0, CUDA_ERROR_INVALID_VALUE, "a stride of the tensor");
      *++word = shape[axis] << 16U | box[axis];
      *++word = axis == 0 ? 0 : strides[axis - 1];
    }
  });
}

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* memory, const CUDA_TEXTURE_DESC* sampling,
                           const CUDA_RESOURCE_VIEW_DESC* /*view*/) {
  return in_context(__func__, [&](Context& /*context*/) {
    CUtexObject digest = 0;
    const auto add = [&](std::initializer_list<std::uint64_t> parts) {
      for (const std::uint64_t part : parts) digest = digest * 1'000'003 + part;
    };
    const auto& line = result_at(memory).res.linear;
    const auto& rows = memory->res.pitch2D;
    if (memory->resType == CU_RESOURCE_TYPE_LINEAR) {
      add({line.format, line.numChannels, line.sizeInBytes});
    } else {
      require(memory->resType == CU_RESOURCE_TYPE_PITCH2D, CUDA_ERROR_NOT_SUPPORTED, "the fake driver has no arrays");
      require(rows.width <= 131'072, CUDA_ERROR_INVALID_VALUE, "the width of the texture");
      add({rows.format, rows.numChannels, rows.width, rows.height, rows.pitchInBytes});
    }
    add({result_at(sampling).addressMode[0], sampling->addressMode[1], sampling->filterMode, sampling->flags});
    result_at(texture) = digest;
  });
}

CUresult cuTexObjectDestroy(CUtexObject /*texture*/) {
  return in_context(__func__, [](Context& /*context*/) {});
}

}  // extern "C"

}  // namespace ptxtune::fake
