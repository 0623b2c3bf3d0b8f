#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/hash.hpp"

namespace ptxtune::space {

/// splitmix64. The standard distributions differ between libraries; these draws are the same on every machine.
class Rng {
 public:
  explicit Rng(std::uint64_t seed) : state_(mix64(seed + kGolden64)) {}

  std::uint64_t next() { return mix64(state_ += kGolden64); }
  /// In [0, bound), for a bound from 1 to 2^32.
  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(next() % bound); }
  /// In [0, 1).
  double unit() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

  template <typename T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace ptxtune::space
