#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "arrays/element_type.hpp"
#include "launch/fields.hpp"

/// What the driver makes of a buffer, for the GPU's copy and texture units. Axes are innermost first, and sizes are in
/// elements.
namespace ptxtune {

enum class TensorFill { kZero, kNan };

/// A tiled CUtensorMap. `Size` is a number, or a term.
template <typename Size>
struct BasicTensorMap {
  static constexpr std::size_t kBytes = 128;
  static constexpr std::size_t kMostAxes = 5;
  using Fill = TensorFill;
  static constexpr std::array<std::string_view, 2> kFillNames{"zero", "nan"};

  std::vector<Size> shape;
  std::vector<Size> box;
  std::vector<Size> strides;  ///< Of each axis but the first; empty for a dense tensor.
  Size swizzle{0};            ///< In bytes, as are the next two; 0 is none.
  Size interleave{0};
  Size l2_promotion{0};
  Fill fill = Fill::kZero;  ///< What is read outside the shape.
  bool operator==(const BasicTensorMap&) const requires std::equality_comparable<Size>
  = default;

  static constexpr auto fields() {
    return std::tuple(field_row("shape", &BasicTensorMap::shape, Always::kEverywhere),
                      field_row("box", &BasicTensorMap::box, Always::kEverywhere),
                      field_row("strides", &BasicTensorMap::strides), field_row("swizzle", &BasicTensorMap::swizzle),
                      field_row("interleave", &BasicTensorMap::interleave),
                      field_row("l2_promotion", &BasicTensorMap::l2_promotion),
                      field_row("fill", &BasicTensorMap::fill, Always::kInFormulas));
  }

  /// From one slice of this axis to the next.
  [[nodiscard]] Size stride(std::size_t axis) const {
    if (axis == 0) return Size{1};
    return strides.empty() ? stride(axis - 1) * shape[axis - 1] : strides[axis - 1];
  }
};
using TensorMap = BasicTensorMap<std::uint64_t>;

enum class TextureFilter { kPoint, kLinear };
enum class TextureAddressing { kWrap, kClamp, kMirror, kBorder };

/// A texture object.
template <typename Size, typename Flag>
struct BasicTexture {
  static constexpr std::size_t kMostAxes = 3;
  using Filter = TextureFilter;
  static constexpr std::array<std::string_view, 2> kFilterNames{"point", "linear"};
  using Addressing = TextureAddressing;
  static constexpr std::array<std::string_view, 4> kAddressingNames{"wrap", "clamp", "mirror", "border"};

  std::vector<Size> shape;  ///< In texels.
  Size channels{1};         ///< Elements in a texel.
  Filter filter = Filter::kPoint;
  std::vector<Addressing> addressing{Addressing::kClamp};  ///< The last counts for any further axes.
  bool normalized = false;                                 ///< Coordinates run from 0 to 1.
  bool as_float = false;                                   ///< Integers are read as floats from 0, or -1, to 1.
  Flag array{};  ///< It reads a copy of the buffer in a CUDA array, and not the buffer itself.
  bool operator==(const BasicTexture&) const requires std::equality_comparable<Size>
  = default;

  static constexpr auto fields() {
    return std::tuple(field_row("shape", &BasicTexture::shape, Always::kEverywhere),
                      field_row("channels", &BasicTexture::channels, Always::kInFormulas),
                      field_row("filter", &BasicTexture::filter, Always::kEverywhere),
                      field_row("addressing", &BasicTexture::addressing, Always::kEverywhere),
                      field_row("normalized", &BasicTexture::normalized, Always::kEverywhere),
                      field_row("as_float", &BasicTexture::as_float, Always::kInFormulas),
                      field_row("array", &BasicTexture::array, Always::kEverywhere));
  }

  /// False for one axis that is only indexed, as with tex1Dfetch, which takes no array.
  [[nodiscard]] bool is_sampled() const {
    return shape.size() > 1 || normalized || filter != Filter::kPoint || addressing != std::vector{Addressing::kClamp};
  }
};
using Texture = BasicTexture<std::uint64_t, bool>;

using Descriptor = std::variant<std::monostate, TensorMap, Texture>;

/// Why no GPU takes this descriptor of elements of `type`, starting `offset` bytes into a buffer of `bytes`.
std::optional<std::string> descriptor_problem(const Descriptor& descriptor, ElementType type, std::uint64_t offset,
                                              std::uint64_t bytes);

}  // namespace ptxtune
