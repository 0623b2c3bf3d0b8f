#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "arrays/element_type.hpp"

/// What the driver makes of a buffer, for the GPU's copy and texture units. Axes are innermost first, and sizes are in
/// elements.
namespace ptxtune {

/// A tiled CUtensorMap.
struct TensorMap {
  static constexpr std::size_t kBytes = 128;
  enum class Fill { kZero, kNan };
  static constexpr std::array<std::string_view, 2> kFillNames{"zero", "nan"};

  std::vector<std::uint64_t> shape;
  std::vector<std::uint64_t> box;
  std::vector<std::uint64_t> strides;  ///< Of each axis but the first; empty for a dense tensor.
  std::uint64_t swizzle = 0;           ///< In bytes, as are the next two; 0 is none.
  std::uint64_t interleave = 0;
  std::uint64_t l2_promotion = 0;
  Fill fill = Fill::kZero;  ///< What is read outside the shape.
  bool operator==(const TensorMap&) const = default;

  /// From one slice of this axis to the next.
  [[nodiscard]] std::uint64_t stride(std::size_t axis) const;
};

/// A texture object.
struct Texture {
  enum class Filter { kPoint, kLinear };
  static constexpr std::array<std::string_view, 2> kFilterNames{"point", "linear"};
  enum class Addressing { kWrap, kClamp, kMirror, kBorder };
  static constexpr std::array<std::string_view, 4> kAddressingNames{"wrap", "clamp", "mirror", "border"};

  std::vector<std::uint64_t> shape;  ///< In texels.
  std::uint64_t channels = 1;        ///< Elements in a texel.
  Filter filter = Filter::kPoint;
  std::vector<Addressing> addressing{Addressing::kClamp};  ///< The last counts for any further axes.
  bool normalized = false;                                 ///< Coordinates run from 0 to 1.
  bool as_float = false;                                   ///< Integers are read as floats from 0, or -1, to 1.
  bool array = false;  ///< It reads a copy of the buffer in a CUDA array, and not the buffer itself.
  bool operator==(const Texture&) const = default;

  /// False for one axis that is only indexed, as with tex1Dfetch, which takes no array.
  [[nodiscard]] bool is_sampled() const;
};

using Descriptor = std::variant<std::monostate, TensorMap, Texture>;

/// Why no GPU takes this descriptor of elements of `type`, starting `offset` bytes into a buffer of `bytes`.
std::optional<std::string> descriptor_problem(const Descriptor& descriptor, ElementType type, std::uint64_t offset,
                                              std::uint64_t bytes);

}  // namespace ptxtune
