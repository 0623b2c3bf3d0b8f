#pragma once

#include <cstddef>
#include <cstring>

/// The model's arithmetic is `+ - * /` and square roots in a fixed order, four floats at a time. IEEE 754 defines each
/// of these exactly and the build forbids fusing them, so every machine computes the same bits.
namespace ptxtune::search {

using Lanes = float __attribute__((vector_size(16)));
inline constexpr std::size_t kLanes = 4;

/// Arrays that dot() reads are padded with zeros to this length.
constexpr std::size_t padded(std::size_t count) { return (count + 2 * kLanes - 1) / (2 * kLanes) * (2 * kLanes); }

inline Lanes load(const float* from) {
  Lanes lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

inline void store(float* to, Lanes lanes) { std::memcpy(to, &lanes, sizeof lanes); }

inline float total(Lanes lanes) { return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]); }

/// Reads padded(count) elements of each; past `count`, one of the two must hold zeros.
inline float dot(const float* a, const float* b, std::size_t count) {
  Lanes even{};
  Lanes odd{};
  for (std::size_t i = 0; i < count; i += 2 * kLanes) {
    even += load(a + i) * load(b + i);
    odd += load(a + i + kLanes) * load(b + i + kLanes);
  }
  return total(even + odd);
}

}  // namespace ptxtune::search
