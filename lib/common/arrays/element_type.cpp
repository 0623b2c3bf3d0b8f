#include "arrays/element_type.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/error.hpp"

namespace ptxtune {
namespace {

constexpr std::array<std::size_t, kTypeNames.size()> kTypeSizes{1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 1, 1, 1};

int bit_count(ElementType type) { return static_cast<int>(8 * size_of(type)); }

/// An IEEE-style float of 8 or 16 bits.
struct ShortFloat {
  int bits;
  int fraction_bits;
  bool has_infinity;  ///< Without one, the top binade holds numbers too, and only its last code is NaN.

  explicit ShortFloat(ElementType type)
      : bits(bit_count(type)),
        fraction_bits(type == ElementType::kF16      ? 10
                      : type == ElementType::kBF16   ? 7
                      : type == ElementType::kF8E4M3 ? 3
                                                     : 2),
        has_infinity(type != ElementType::kF8E4M3) {}
  [[nodiscard]] int least_exponent() const { return 2 - (1 << (bits - 2 - fraction_bits)); }
  [[nodiscard]] Bits one_binade() const { return Bits{1} << fraction_bits; }
  [[nodiscard]] Bits sign_bit() const { return Bits{1} << (bits - 1); }
  /// The code after the largest number's.
  [[nodiscard]] Bits overflow() const { return sign_bit() - (has_infinity ? one_binade() : 1); }

  [[nodiscard]] Bits encode(double value) const {
    const Bits sign = std::signbit(value) ? sign_bit() : 0;
    if (std::isnan(value)) return sign | overflow() | one_binade() / 2;
    if (std::isinf(value)) return sign | overflow();
    if (value == 0) return sign;
    const int exponent = std::max(std::ilogb(value), least_exponent());
    // The hidden bit, and any carry from rounding, add themselves to the exponent field.
    const auto significand = static_cast<Bits>(std::nearbyint(std::ldexp(std::fabs(value), fraction_bits - exponent)));
    return sign | std::min(static_cast<Bits>(exponent - least_exponent()) * one_binade() + significand, overflow());
  }

  [[nodiscard]] double decode(Bits code) const {
    const Bits magnitude = code & (sign_bit() - 1);
    const double sign = (code & sign_bit()) != 0 ? -1 : 1;
    if (magnitude >= overflow())
      return std::copysign(has_infinity && magnitude == overflow() ? HUGE_VAL : std::nan(""), sign);
    const Bits binades = std::max<Bits>(magnitude / one_binade(), 1) - 1;
    return sign * std::ldexp(static_cast<double>(magnitude - binades * one_binade()),
                             static_cast<int>(binades) + least_exponent() - fraction_bits);
  }
};

}  // namespace

std::size_t size_of(ElementType type) { return kTypeSizes[static_cast<std::size_t>(type)]; }
bool is_float(ElementType type) { return type >= ElementType::kF16 && type <= ElementType::kF8E5M2; }
bool is_foreign_to_numpy(ElementType type) {
  return type == ElementType::kBF16 || (is_float(type) && size_of(type) == 1);
}
bool is_signed_integer(ElementType type) { return type >= ElementType::kI8 && type <= ElementType::kI64; }
std::string_view name_of(ElementType type) { return kTypeNames[static_cast<std::size_t>(type)]; }
std::vector<std::string> element_type_names() { return {kTypeNames.begin(), kTypeNames.end()}; }

std::optional<ElementType> parse_element_type(std::string_view name) {
  const auto* const found = std::find(kTypeNames.begin(), kTypeNames.end(), name);
  if (found == kTypeNames.end()) return std::nullopt;
  return static_cast<ElementType>(found - kTypeNames.begin());
}

std::int64_t to_int64(ElementType type, Bits bits) {
  const int unused = 64 - bit_count(type);
  return is_signed_integer(type) ? static_cast<std::int64_t>(bits << unused) >> unused
                                 : static_cast<std::int64_t>(bits);
}

Bits to_bits(ElementType type, double value) {
  if (type == ElementType::kF64) return std::bit_cast<Bits>(value);
  if (type == ElementType::kF32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (is_float(type)) return ShortFloat(type).encode(value);
  if (value == std::floor(value)) {
    if (value >= -0x1p63 && value < 0x1p63) return to_bits(type, static_cast<std::int64_t>(value));
    if (type == ElementType::kU64 && value > 0 && value < 0x1p64) return static_cast<Bits>(value);
  }
  throw InputError("{} does not fit the type {}", value, name_of(type));
}

Bits to_bits(ElementType type, std::int64_t value) {
  if (type == ElementType::kF32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (is_float(type)) return to_bits(type, static_cast<double>(value));
  const Bits bits = static_cast<Bits>(value) & (~Bits{0} >> (64 - bit_count(type)));
  if (to_int64(type, bits) != value || (value < 0 && !is_signed_integer(type)) ||
      (type == ElementType::kBool && value > 1)) {
    throw InputError("{} does not fit the type {}", value, name_of(type));
  }
  return bits;
}

double to_double(ElementType type, Bits bits) {
  if (type == ElementType::kF64) return std::bit_cast<double>(bits);
  if (type == ElementType::kF32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (is_float(type)) return ShortFloat(type).decode(bits);
  return is_signed_integer(type) ? static_cast<double>(to_int64(type, bits)) : static_cast<double>(bits);
}

double largest_float(ElementType type) { return to_double(type, to_bits(type, HUGE_VAL) - 1); }

int fraction_bits(ElementType type) {
  return type == ElementType::kF64 ? 52 : type == ElementType::kF32 ? 23 : ShortFloat(type).fraction_bits;
}

std::string element_text(ElementType type, Bits bits) {
  if (!is_float(type)) return is_signed_integer(type) ? std::to_string(to_int64(type, bits)) : std::to_string(bits);
  const double value = to_double(type, bits);
  if (std::isnan(value)) return "nan";
  return type == ElementType::kF64 ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
}

}  // namespace ptxtune
