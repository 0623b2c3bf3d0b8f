#include "gate/scalar.hpp"

#include <algorithm>
#include <bit>

namespace ptxtune::gate {
namespace {

Wide integer_of(std::uint64_t bits, Type type) {
  bits = extended(bits, type);
  return type.is_signed ? Wide{static_cast<std::int64_t>(bits)} : Wide{bits};
}

double real_of(std::uint64_t bits, Type type) {
  return type.bits == 32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
}

std::uint64_t high_product(Wide a, Wide b, Type type) {
  Wide product = 0;
  static_cast<void>(__builtin_mul_overflow(a, b, &product));  // Only the low 128 bits matter.
  return static_cast<std::uint64_t>(product >> type.bits);
}

std::uint64_t reversed_bits(std::uint64_t bits, Type type) {
  std::uint64_t result = 0;
  for (int i = 0; i < type.bits; ++i, bits >>= 1U) result = (result << 1U) | (bits & 1U);
  return result;
}

std::uint64_t permuted_bytes(std::uint64_t bytes, std::uint64_t selectors) {
  std::uint64_t result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8, selectors >>= 4U) {
    std::uint64_t byte = (bytes >> (selectors % 8 * 8)) & 0xFFU;
    if ((selectors & 8U) != 0) byte = byte >= 0x80 ? 0xFF : 0;
    result |= byte << shift;
  }
  return result;
}

}  // namespace

std::optional<std::uint64_t> compute_scalar(Code code, Type type, std::uint64_t a, std::uint64_t b) {
  const Wide x = integer_of(a, type);
  const Wide y = integer_of(b, type);
  const std::uint64_t shift = std::min<std::uint64_t>(extended(b, kWord), 64);
  const std::uint64_t plain = extended(a, {type.bits, false});
  switch (code) {
    case Code::kExtend:
      return extended(a, type);
    case Code::kAdd:
      return a + b;
    case Code::kSubtract:
      return a - b;
    case Code::kMultiply:
      return a * b;
    case Code::kMultiplyHigh:
      return high_product(x, y, type);
    case Code::kDivide:
    case Code::kRemainder:
      if (y == 0) return std::nullopt;
      return static_cast<std::uint64_t>(code == Code::kDivide ? x / y : x % y);
    case Code::kAnd:
      return extended(a & b, type);
    case Code::kOr:
      return extended(a | b, type);
    case Code::kXor:
      return extended(a ^ b, type);
    case Code::kShiftLeft:
      return shift == 64 ? 0 : a << shift;
    case Code::kShiftRight:
      return static_cast<std::uint64_t>(x >> shift);
    case Code::kLess:
      return x < y;
    case Code::kEqual:
      return x == y;
    case Code::kCountOnes:
      return std::popcount(plain);
    case Code::kLeadingZeros:
      return std::countl_zero(plain) - (64 - type.bits);
    case Code::kReverseBits:
      return reversed_bits(plain, type);
    case Code::kPermuteBytes:
      return permuted_bytes(a, b);
    case Code::kFloatLess:
      return real_of(a, type) < real_of(b, type);
    case Code::kFloatEqual:
      return real_of(a, type) == real_of(b, type);
    case Code::kToFloat32:
      return std::bit_cast<std::uint32_t>(static_cast<float>(x));
    case Code::kToFloat64:
      return std::bit_cast<std::uint64_t>(static_cast<double>(x));
    case Code::kWidenFloat:
      return std::bit_cast<std::uint64_t>(real_of(a, type));
    default:
      return std::nullopt;
  }
}

}  // namespace ptxtune::gate
