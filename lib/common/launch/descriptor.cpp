#include "launch/descriptor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace ptxtune {
namespace {

/// Keeps the first rule that is broken.
class Rules {
 public:
  template <typename... Args>
  bool require(bool holds, fmt::format_string<Args...> format, Args&&... args) {
    if (!holds && !problem_) problem_ = fmt::format(format, std::forward<Args>(args)...);
    return holds;
  }
  void require_one_of(std::string_view what, std::uint64_t value, std::initializer_list<std::uint64_t> allowed) {
    require(std::ranges::count(allowed, value) > 0, "{} is {}, not one of {}", what, value, fmt::join(allowed, ", "));
  }
  bool require_each(std::string_view what, const std::vector<std::uint64_t>& sizes, std::uint64_t most) {
    return require(std::ranges::all_of(sizes, [&](std::uint64_t size) { return size >= 1 && size <= most; }),
                   "{} is [{}], but each must be from 1 to {}", what, fmt::join(sizes, ", "), most);
  }
  void require_inside(double needed, std::uint64_t offset, std::uint64_t bytes) {
    const double end = needed + static_cast<double>(offset);
    require(end <= static_cast<double>(bytes), "shape reaches byte {:.0f} of a buffer of {} bytes", end, bytes);
  }
  [[nodiscard]] std::optional<std::string> problem(std::string_view owner) const {
    return problem_ ? std::optional(fmt::format("the {}'s {}", owner, *problem_)) : std::nullopt;
  }

 private:
  std::optional<std::string> problem_;
};

void check(Rules& rules, const TensorMap& map, ElementType type, std::uint64_t offset, std::uint64_t bytes) {
  const std::size_t rank = map.shape.size();
  if (!rules.require(rank >= 1 && rank <= 5, "shape has {} axes; it takes 1 to 5", rank) ||
      !rules.require(map.box.size() == rank, "box has {} axes, but its shape has {}", map.box.size(), rank) ||
      !rules.require(map.strides.empty() || map.strides.size() + 1 == rank,
                     "strides are {}; it takes one for each axis but the first", map.strides.size()) ||
      !rules.require_each("shape", map.shape, std::uint64_t{1} << 32U) || !rules.require_each("box", map.box, 256)) {
    return;
  }
  rules.require_one_of("swizzle", map.swizzle, {0, 32, 64, 128});
  rules.require_one_of("interleave", map.interleave, {0, 16, 32});
  rules.require_one_of("l2_promotion", map.l2_promotion, {0, 64, 128, 256});
  rules.require(map.fill == TensorMap::Fill::kZero || (is_float(type) && size_of(type) > 1),
                "fill cannot be nan for {}", name_of(type));

  const std::uint64_t grain = std::max<std::uint64_t>(map.interleave, 16);
  const std::uint64_t box_row = map.box[0] * size_of(type);
  if (map.interleave == 0) {
    rules.require(box_row % grain == 0, "box is {} bytes wide, which is no multiple of {}", box_row, grain);
    rules.require(map.swizzle == 0 || box_row <= map.swizzle, "box is {} bytes wide, more than its swizzle of {}",
                  box_row, map.swizzle);
  }
  rules.require(map.interleave == 0 || rank >= 3, "interleave needs three axes or more");
  rules.require(map.interleave != 32 || map.swizzle == 32, "interleave of 32 needs a swizzle of 32");
  rules.require(offset % grain == 0, "offset is {} bytes, which is no multiple of {}", offset, grain);
  double elements = 1;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::uint64_t stride = map.stride(axis) * size_of(type);
    rules.require(axis == 0 || stride % grain == 0, "axis {} has a stride of {} bytes, which is no multiple of {}",
                  axis + 1, stride, grain);
    elements += static_cast<double>(map.shape[axis] - 1) * static_cast<double>(map.stride(axis));
  }
  rules.require_inside(elements * static_cast<double>(size_of(type)), offset, bytes);
}

void check(Rules& rules, const Texture& texture, ElementType type, std::uint64_t offset, std::uint64_t bytes) {
  const std::size_t rank = texture.shape.size();
  if (!rules.require(rank >= 1 && rank <= 3, "shape has {} axes; it takes 1 to 3", rank) ||
      !rules.require(!texture.addressing.empty() && texture.addressing.size() <= rank,
                     "addressing takes one word, or one for each axis") ||
      !rules.require_each("shape", texture.shape, INT32_MAX)) {
    return;
  }
  rules.require_one_of("number of channels", texture.channels, {1, 2, 4});
  const bool is_ieee = type == ElementType::kF16 || type == ElementType::kF32;
  rules.require(is_ieee || (!is_float(type) && size_of(type) <= 4),
                "type cannot be {}; it takes f16, f32 and integers of up to 32 bits", name_of(type));
  rules.require(!texture.as_float || (!is_ieee && size_of(type) <= 2), "as_float is for integers of 8 or 16 bits");
  rules.require(texture.filter == Texture::Filter::kPoint || is_ieee || texture.as_float,
                "linear filter needs floats, or as_float");
  const auto repeats = [](Texture::Addressing mode) {
    return mode == Texture::Addressing::kWrap || mode == Texture::Addressing::kMirror;
  };
  rules.require(texture.normalized || std::ranges::none_of(texture.addressing, repeats),
                "wrap and mirror addressing need normalized = true");

  const std::uint64_t row = texture.shape[0] * texture.channels * size_of(type);
  if (!texture.array) {
    rules.require(rank == 2 || !texture.is_sampled(), "axes or sampling need a CUDA array, and so an `in` buffer");
    rules.require(rank == 1 || row % 32 == 0, "rows have {} bytes; outside a CUDA array that must be a multiple of 32",
                  row);
    rules.require(offset % 512 == 0, "offset is {} bytes; outside a CUDA array that must be a multiple of 512", offset);
  }
  auto needed = static_cast<double>(row);
  for (std::size_t axis = 1; axis < rank; ++axis) needed *= static_cast<double>(texture.shape[axis]);
  rules.require_inside(needed, offset, bytes);
}

}  // namespace

std::optional<std::string> descriptor_problem(const Descriptor& descriptor, ElementType type, std::uint64_t offset,
                                              std::uint64_t bytes) {
  Rules rules;
  const auto* map = std::get_if<TensorMap>(&descriptor);
  if (map != nullptr) check(rules, *map, type, offset, bytes);
  if (const auto* texture = std::get_if<Texture>(&descriptor)) check(rules, *texture, type, offset, bytes);
  return rules.problem(map != nullptr ? "tensor map" : "texture");
}

}  // namespace ptxtune
