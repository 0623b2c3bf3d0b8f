#include "arrays/variations.hpp"

#include <array>
#include <bit>
#include <cmath>

#include "arrays/elements.hpp"
#include "arrays/tolerance.hpp"

namespace ptxtune {
namespace {

class Varier {
 public:
  Varier(std::string_view elements, ElementType type, const Variation& variation)
      : elements_(elements), type_(type), width_(size_of(type)), len_(elements.size() / width_), how_(variation) {}

  [[nodiscard]] std::string sloped() const {
    // The heaviest few keep their size, or a long array would have next to none of that size.
    const auto levels = static_cast<int>(std::bit_width(len_ - 1));
    std::array<double, 65> by_ones{};
    double weight = 1;
    for (int zeros = 0; zeros <= levels; ++zeros) {
      if (zeros > levels / 4) weight *= 0.7;
      by_ones.at(levels - zeros) = weight;
    }
    return shrunk([&](std::uint64_t i) { return by_ones[std::popcount(i)]; });
  }

  [[nodiscard]] std::string spiky() const {
    // Products of the small ones must not underflow in f16.
    const double least = type_ == ElementType::kF16 || width_ == 1 ? 0x1p-6 : 0x1p-10;
    return shrunk(
        [&](std::uint64_t i) { return how_.scale * (i == 0 || i + 1 == len_ ? 1 : least / std::max(unit(i), least)); });
  }

  [[nodiscard]] std::string any_byte() const {
    return generate(type_, len_, [&](std::uint64_t i) {
      Bits word = random_word(how_.seed, i);
      while (!std::isfinite(to_double(type_, word & 0xffU))) word = mix64(word + kGolden64);
      return word;
    });
  }

  [[nodiscard]] std::string gentle() const {
    const Magnitudes sizes = magnitudes_of(type_, elements_);
    const double least = sizes.vary ? sizes.least : 0;
    return mapped([&](std::uint64_t /*i*/, double value) {
      const double size = std::fabs(value);
      if (!(size > 0 && size <= 1024 * sizes.typical)) return value;
      return std::copysign(least + (size - least) * (0.5 + 0.25 * size / (size + sizes.typical)), value);
    });
  }

  [[nodiscard]] std::string halved_integers() const {
    return generate(type_, len_, [&](std::uint64_t i) {
      return is_signed_integer(type_) ? static_cast<Bits>(to_int64(type_, at(i)) >> 1) : at(i) >> 1U;
    });
  }

  [[nodiscard]] std::string drawn_floats(double low) const {
    return mapped([&](std::uint64_t i, double /*value*/) { return low + (1 - low) * unit(i); });
  }

  [[nodiscard]] std::string stirred_integers() const {
    return generate(type_, len_, [&, alike = are_alike()](std::uint64_t i) {
      return alike ? random_word(how_.seed, i) >> 63U | (i == 0 ? 1U : 0U) : at(len_ - 1 - i);
    });
  }

  [[nodiscard]] bool are_alike() const {
    return elements_.substr(width_) == elements_.substr(0, elements_.size() - width_);
  }

 private:
  [[nodiscard]] Bits at(std::uint64_t i) const { return element_at(elements_, width_, i); }
  [[nodiscard]] double unit(std::uint64_t i) const { return unit_of(random_word(how_.seed, i)); }

  template <typename Map>
  [[nodiscard]] std::string mapped(const Map& map) const {
    if (type_ != ElementType::kF32)
      return generate(type_, len_, [&](std::uint64_t i) { return to_bits(type_, map(i, to_double(type_, at(i)))); });
    return generate(type_, len_, [&](std::uint64_t i) {
      const auto value = std::bit_cast<float>(static_cast<std::uint32_t>(at(i)));
      return std::bit_cast<std::uint32_t>(static_cast<float>(map(i, value)));
    });
  }

  template <typename Weight>
  [[nodiscard]] std::string shrunk(const Weight& weight) const {
    const double centre = how_.centre;
    return mapped([&](std::uint64_t i, double value) { return centre + (value - centre) * weight(i); });
  }

  std::string_view elements_;
  ElementType type_;
  std::size_t width_;
  std::uint64_t len_;
  const Variation& how_;
};

}  // namespace

std::string varied(std::string elements, ElementType type, const Variation& variation) {
  if (elements.empty()) return elements;
  const Varier varier(elements, type, variation);
  switch (variation.kind) {
    case Variation::Kind::kSloped:
      return varier.sloped();
    case Variation::Kind::kSpiky:
      return varier.spiky();
    case Variation::Kind::kAnyByte:
      return varier.any_byte();
    case Variation::Kind::kGentle:
    case Variation::Kind::kHalved:
      return is_float(type) ? varier.gentle() : varier.halved_integers();
    case Variation::Kind::kFilled:
      if (varier.are_alike()) return varier.drawn_floats(0.25);
      break;
    case Variation::Kind::kStirred:
      return is_float(type) ? varier.drawn_floats(-1) : varier.stirred_integers();
    case Variation::Kind::kNone:
      break;
  }
  return elements;
}

}  // namespace ptxtune
