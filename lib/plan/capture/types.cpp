#include "capture/types.hpp"

#include <cuda.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "arrays/elements.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace ptxtune::capture {
namespace {

/// Halves of a wider float fail this: the lower ones are noise, or else zeros.
bool explains(ElementType type, std::string_view contents) {
  constexpr std::size_t kSamples = 20'000;
  constexpr double kUsualRange = 1e12;
  const std::size_t size = size_of(type);
  if (contents.size() % size != 0) return false;
  std::array<std::size_t, 2> by_parity{};
  std::size_t unusual = 0;
  const std::size_t count = contents.size() / size;
  for (std::size_t index = 0; index < count; index += count / kSamples | 1U) {
    const double magnitude = std::abs(to_double(type, element_at(contents, size, index)));
    if (magnitude == 0) continue;
    ++by_parity.at(index % 2);
    unusual += magnitude > 1 / kUsualRange && magnitude < kUsualRange ? 0 : 1;
  }
  const std::size_t seen = by_parity[0] + by_parity[1];
  return seen > 0 && unusual * 200 <= seen && (count == 1 || by_parity[0] * 4 >= seen);
}

}  // namespace

std::optional<ElementType> float_type_of(std::string_view contents, const std::string& kernel) {
  using enum ElementType;
  const std::string name = lower_case(kernel);
  const auto has = [&](std::string_view word) { return name.find(word) != name.npos; };
  // Two of them make a likely f32, whose check would all but miss the first.
  if (explains(kBF16, contents) && !has("half") && !has("fp16"))
    return has("bfloat") || has("bf16") ? std::optional(kBF16) : std::nullopt;
  if ((has("half") || has("f16") || has("fp16")) && explains(kF16, contents)) return kF16;
  if (explains(kF32, contents)) return kF32;
  return explains(kF64, contents) ? std::optional(kF64) : std::nullopt;
}

ElementType type_of(const recording::TiledMap& map) {
  using enum ElementType;
  // In the order of CUtensorMapDataType. The last three are f32 that is flushed, or rounded to tf32.
  constexpr std::array kTypes{kU8, kU16, kU32, kI32, kU64, kI64, kF16, kF32, kF64, kBF16, kF32, kF32, kF32};
  static_assert(CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ == kTypes.size() - 1);
  if (map.type >= kTypes.size()) throw InputError("a tensor map of packed 4-bit or 6-bit elements cannot be recorded");
  return kTypes.at(map.type);
}

TensorMap tensor_map_of(const recording::TiledMap& map) {
  // Each of these enumerations starts with "none", and then doubles.
  const auto bytes = [](std::uint32_t code, std::uint64_t first) { return code == 0 ? 0 : first << (code - 1); };
  if (map.swizzle > CU_TENSOR_MAP_SWIZZLE_128B) throw InputError("a tensor map that swizzles atoms cannot be recorded");
  TensorMap made{.shape = map.shape,
                 .box = map.box,
                 .swizzle = bytes(map.swizzle, 32),
                 .interleave = bytes(map.interleave, 16),
                 .l2_promotion = bytes(map.l2_promotion, 64),
                 .fill = map.fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE ? TensorFill::kZero : TensorFill::kNan};
  for (const std::uint64_t stride : map.byte_strides) made.strides.push_back(stride / size_of(type_of(map)));
  return made;
}

}  // namespace ptxtune::capture
