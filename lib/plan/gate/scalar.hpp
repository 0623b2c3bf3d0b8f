#pragma once

#include <cstdint>
#include <optional>

#include "gate/program.hpp"
#include "gate/value.hpp"

namespace ptxtune::gate {

/// The low bits that the type has, sign-extended or zero-extended.
inline std::uint64_t extended(std::uint64_t bits, Type type) {
  const int spare = 64 - type.bits;
  bits <<= spare;
  return type.is_signed ? static_cast<std::uint64_t>(static_cast<std::int64_t>(bits) >> spare) : bits >> spare;
}

/// The same slopes, as a type of this width adds them.
inline Slopes narrowed(Slopes slopes, Type type) {
  for (std::int64_t& slope : slopes) {
    slope = static_cast<std::int64_t>(extended(static_cast<std::uint64_t>(slope), {type.bits, true}));
  }
  return slopes;
}

/// The numbers that the gate follows in a type: all of them, but for the upper half of u64.
inline Wide least_of(Type type) { return type.is_signed ? -(Wide{1} << (type.bits - 1)) : 0; }
inline Wide most_of(Type type) {
  return (Wide{1} << (type.is_signed || type.bits == 64 ? type.bits - 1 : type.bits)) - 1;
}

/// One thread's result of an operation before Code::kSelect; nullopt where PTX leaves it open, as for x / 0.
std::optional<std::uint64_t> compute_scalar(Code code, Type type, std::uint64_t a, std::uint64_t b);

}  // namespace ptxtune::gate
