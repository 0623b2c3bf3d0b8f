#pragma once

#include <cstdint>
#include <string>

#include "arrays/element_type.hpp"

/// Ways to make other inputs of an array. Plans hold the outputs that a reference command gave for them, so their bytes
/// are part of the plan format, and never change.
namespace ptxtune {

struct Variation {
  enum class Kind {
    kNone,
    /// Floats shrink by 0.7 for each bit of their index that is 0. So at every scale, from neighbours to halves of the
    /// array, one half outweighs the other, and no sample of a sum stands for the whole.
    kSloped,
    /// Floats shrink by a factor with a heavy tail, so that a few terms make up each sum. The first and the last stay.
    kSpiky,
    kAnyByte,  ///< Every finite value of an 8-bit type is as likely as any other.
    /// Floats shrink by a quarter to a half, each by its size. Order, signs and the least size stay, as do sentinels.
    kGentle,
    kHalved,  ///< Integers are halved, so that indexes and offsets stay valid. Floats are as with kGentle.
    kFilled,  ///< Floats that are all alike are drawn from [0.25, 1). Others stay.
    /// Floats are drawn from [-1, 1). Integers that are all alike are drawn from 0 and 1, and others are reversed.
    kStirred,
  };
  Kind kind = Kind::kNone;
  std::uint64_t seed = 0;
  double scale = 1;   ///< Multiplies the factors of kSpiky.
  double centre = 0;  ///< What kSloped and kSpiky shrink towards.
  bool operator==(const Variation&) const = default;
};

std::string varied(std::string elements, ElementType type, const Variation& variation);

}  // namespace ptxtune
