#pragma once

#include <cstdint>

#include "arrays/element_type.hpp"

namespace ptxtune {

/// What a buffer without an `init` holds before a checking run. One poison is not enough: a maximum that is never
/// initialised is right over anything low, and `fmaxf` passes over NaN.
enum class Poison {
  kNone,    ///< What the last run left.
  kFirst,   ///< In an output with expected values, something that cannot pass for them. Else bytes of all ones.
  kSecond,  ///< Likewise, with other bytes, so that a digest cannot match the poison both times.
  kHigh,    ///< A finite value near the type's highest.
  kLow,     ///< Likewise its lowest.
};

/// Every poison repeats one byte, so that filling the largest scratch is one memset.
inline std::uint8_t poison_byte(Poison poison, ElementType type) {
  const bool is_half = type == ElementType::kF16 || type == ElementType::kF8E5M2;
  if (poison == Poison::kHigh && type == ElementType::kF8E4M3) return 0x7e;
  if (poison == Poison::kHigh) return is_half ? 0x7b : is_float(type) || is_signed_integer(type) ? 0x7f : 0xff;
  if (poison == Poison::kLow) return is_half ? 0xfb : is_float(type) ? 0xfe : is_signed_integer(type) ? 0x80 : 0;
  return poison == Poison::kFirst ? 0xff : 0x5a;
}

inline Bits repeated_byte(std::uint8_t byte, ElementType type) {
  return (0x0101010101010101ULL * byte) >> (64 - 8 * size_of(type));
}

}  // namespace ptxtune
