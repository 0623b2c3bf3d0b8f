#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "arrays/element_type.hpp"

/// Arrays that are described instead of stored. Their bytes are part of the plan format, and never change.
///
/// Element i, from 0, comes from w = mix64(seed + (i + 1) * kGolden64). A random integer is min + w * (max - min) /
/// 2^64, rounded down. A random float is min + (w >> 11) * 2^-53 * (max - min) in double precision, rounded to the
/// nearest value of its type in the range. A normal one is the first value of Marsaglia's polar method, on the stream
/// whose seed is w.
namespace ptxtune {

/// Every element is the same.
struct FillInit {
  Bits value = 0;
  bool operator==(const FillInit&) const = default;
};
/// Element i is i, wrapping in a narrow integer type.
struct IotaInit {
  bool operator==(const IotaInit&) const = default;
};
/// Uniform in [min, max), the same bytes on every host.
struct RandomInit {
  std::uint64_t seed = 0;
  double min = 0;
  double max = 1;
  /// The user wrote the range of default_random(). Any other range is known to be theirs without this.
  bool stated = false;
  bool uneven = false;  ///< Only in InputSet::kSecond, which explains it; no plan holds it.
  bool operator==(const RandomInit&) const = default;
};
/// Normally distributed, the same bytes on every host. Values are rounded to the type, and kept inside its range.
struct NormalInit {
  std::uint64_t seed = 0;
  double mean = 0;
  double deviation = 1;
  bool operator==(const NormalInit&) const = default;
};

/// launchbound's generator: floats in [0, 1) for f32, the state modulo `modulo` for u32.
struct XorshiftInit {
  std::uint64_t seed = 0;
  std::uint64_t modulo = 1;
  bool operator==(const XorshiftInit&) const = default;
};

/// `len` elements. Large arrays use all cores.
std::string generated(const FillInit& fill, ElementType type, std::uint64_t len);
std::string generated(const IotaInit& iota, ElementType type, std::uint64_t len);
std::string generated(const RandomInit& random, ElementType type, std::uint64_t len);
std::string generated(const NormalInit& normal, ElementType type, std::uint64_t len);
std::string generated(const XorshiftInit& xorshift, ElementType type, std::uint64_t len);

/// Throws InputError unless the range holds a value of the type and, for an integer type, only such values.
void check_random_range(const RandomInit& random, ElementType type);

/// `init = "random"`: seeded by the buffer's name; floats in [0, 1), integers in [0, 100), either bool.
RandomInit default_random(std::string_view buffer_name, ElementType type);

bool has_default_range(const RandomInit& random, ElementType type);

/// Throws InputError unless the deviation is above 0, and both it and the mean fit the type.
void check_normal(const NormalInit& normal, ElementType type);

/// `init = "normal"`: seeded by the buffer's name, with mean 0 and deviation 1.
NormalInit default_normal(std::string_view buffer_name);

}  // namespace ptxtune
