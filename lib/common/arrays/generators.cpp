#include "arrays/generators.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>

#include "arrays/elements.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"

namespace ptxtune {
namespace {

/// The neighbour of a float element, upward or downward.
Bits adjacent_float(ElementType type, Bits bits, bool upward) {
  const Bits sign = Bits{1} << (8 * size_of(type) - 1);
  if ((bits & ~sign) == 0) return upward ? 1 : sign | 1U;
  return ((bits & sign) == 0) == upward ? bits + 1 : bits - 1;
}

struct ClosedRange {
  double lowest;
  double highest;
};

/// The extreme values of a float type in [min, max).
ClosedRange float_range(const RandomInit& random, ElementType type) {
  Bits low = to_bits(type, random.min);
  Bits high = to_bits(type, random.max);
  if (to_double(type, low) < random.min) low = adjacent_float(type, low, true);
  if (to_double(type, high) >= random.max) high = adjacent_float(type, high, false);
  return {to_double(type, low), to_double(type, high)};
}

/// From a quarter to one. The first term tells neighbours apart, also as the columns of a matrix whose width is even.
/// The second does that for columns further apart, and the third for long rows.
double uneven_weight(std::uint64_t seed, std::uint64_t i) {
  const auto by_parity = static_cast<double>(static_cast<int>(i % 2));
  const double by_column = static_cast<double>(static_cast<int>(i * 39 % 64)) / 64;
  return 1 - (by_parity + by_column + unit_of(random_word(~seed, i >> 12U))) / 4;
}

std::string random_floats(const RandomInit& random, ElementType type, std::uint64_t len) {
  const auto value = [random, range = float_range(random, type)](std::uint64_t i) {
    double unit = unit_of(random_word(random.seed, i));
    if (random.uneven) unit *= uneven_weight(random.seed, i);
    const double drawn = random.min + unit * (random.max - random.min);
    return drawn < range.lowest ? range.lowest : drawn > range.highest ? range.highest : drawn;
  };
  if (type != ElementType::kF32) return generate(type, len, [&](std::uint64_t i) { return to_bits(type, value(i)); });
  return generate(type, len,
                  [&](std::uint64_t i) { return std::bit_cast<std::uint32_t>(static_cast<float>(value(i))); });
}

std::string random_integers(const RandomInit& random, ElementType type, std::uint64_t len) {
  const auto lowest = static_cast<__int128_t>(std::ceil(random.min));
  const auto count = static_cast<__uint128_t>(static_cast<__int128_t>(std::ceil(random.max)) - lowest);
  return generate(type, len, [=, seed = random.seed](std::uint64_t i) {
    return static_cast<Bits>(lowest) + static_cast<Bits>(random_word(seed, i) * count >> 64U);
  });
}

/// The natural logarithm from + - * / alone, because the C library's last bit differs between hosts.
double portable_log(double value) {
  int exponent = 0;
  double fraction = std::frexp(value, &exponent);
  if (fraction < std::numbers::sqrt2 / 2) {
    fraction *= 2;
    --exponent;
  }
  const double z = (fraction - 1) / (fraction + 1);
  double series = 0;
  for (int odd = 19; odd > 0; odd -= 2) series = series * (z * z) + 1.0 / odd;
  return 2 * z * series + exponent * std::numbers::ln2;
}

/// Marsaglia's polar method, on a stream of the element's own.
double standard_normal(std::uint64_t seed) {
  for (std::uint64_t draw = 0;; draw += 2) {
    const double u = 2 * unit_of(random_word(seed, draw)) - 1;
    const double v = 2 * unit_of(random_word(seed, draw + 1)) - 1;
    if (const double s = u * u + v * v; s > 0 && s < 1) return u * std::sqrt(-2 * portable_log(s) / s);
  }
}

/// The finite values of a type, as far as doubles hold them.
ClosedRange finite_range(ElementType type) {
  if (is_float(type)) return {-largest_float(type), largest_float(type)};
  if (type == ElementType::kBool) return {0, 1};
  const double end = std::ldexp(1, static_cast<int>(8 * size_of(type)) - (is_signed_integer(type) ? 1 : 0));
  return {is_signed_integer(type) ? -end : 0, std::floor(std::nextafter(end, 0))};
}

}  // namespace

std::string generated(const FillInit& fill, ElementType type, std::uint64_t len) {
  if (fill.value == 0) return std::string(len * size_of(type), '\0');
  return generate(type, len, [value = fill.value](std::uint64_t /*i*/) { return value; });
}

std::string generated(const IotaInit& /*iota*/, ElementType type, std::uint64_t len) {
  return generate(type, len, [type, floats = is_float(type)](std::uint64_t i) {
    return floats ? to_bits(type, static_cast<std::int64_t>(i)) : type == ElementType::kBool ? i % 2 : i;
  });
}

std::string generated(const RandomInit& random, ElementType type, std::uint64_t len) {
  check_random_range(random, type);
  return is_float(type) ? random_floats(random, type, len) : random_integers(random, type, len);
}

std::string generated(const NormalInit& normal, ElementType type, std::uint64_t len) {
  constexpr std::uint64_t kEffort = 8;
  check_normal(normal, type);
  return generate(
      type, len,
      [=, range = finite_range(type), floats = is_float(type)](std::uint64_t i) {
        const double drawn = normal.mean + normal.deviation * standard_normal(random_word(normal.seed, i));
        return to_bits(type, std::clamp(floats ? drawn : std::nearbyint(drawn), range.lowest, range.highest));
      },
      kEffort);
}

std::string generated(const XorshiftInit& xorshift, ElementType type, std::uint64_t len) {
  std::string bytes(len * 4, '\0');
  std::uint64_t state = xorshift.seed;
  store_elements<std::uint32_t>(bytes.data(), 0, len, [&](std::uint64_t /*i*/) -> Bits {
    state ^= state << 13U;
    state ^= state >> 7U;
    state ^= state << 17U;
    if (type == ElementType::kU32) return state % std::max<std::uint64_t>(xorshift.modulo, 1);
    return std::bit_cast<std::uint32_t>(static_cast<float>(state >> 40U) * 0x1p-24F);
  });
  return bytes;
}

void check_random_range(const RandomInit& random, ElementType type) {
  bool usable = std::isfinite(random.max - random.min);
  if (usable && is_float(type)) {
    const ClosedRange range = float_range(random, type);
    usable = range.lowest <= range.highest && std::isfinite(range.highest - range.lowest);
  } else if (usable) {
    const double values = type == ElementType::kBool ? 2 : std::ldexp(1, static_cast<int>(8 * size_of(type)));
    const double least = is_signed_integer(type) ? -values / 2 : 0;
    usable = std::ceil(random.min) >= least && random.max <= least + values && std::ceil(random.min) < random.max;
  }
  if (!usable) {
    throw InputError("the random range [{}, {}) is empty or does not fit {}", random.min, random.max, name_of(type));
  }
}

void check_normal(const NormalInit& normal, ElementType type) {
  const ClosedRange range = finite_range(type);
  if (normal.mean >= range.lowest && normal.mean <= range.highest && normal.deviation > 0 &&
      normal.deviation <= range.highest)
    return;
  throw InputError(
      "a normal distribution needs a deviation above 0, and values that fit {}; this one has mean {} and deviation {}",
      name_of(type), normal.mean, normal.deviation);
}

bool has_default_range(const RandomInit& random, ElementType type) {
  const RandomInit usual = default_random("", type);
  return random.min == usual.min && random.max == usual.max;
}

NormalInit default_normal(std::string_view buffer_name) { return {.seed = hash64(buffer_name)}; }

RandomInit default_random(std::string_view buffer_name, ElementType type) {
  return {.seed = hash64(buffer_name),
          .min = 0,
          .max = is_float(type)               ? 1.0
                 : type == ElementType::kBool ? 2.0
                                              : 100.0};
}

}  // namespace ptxtune
