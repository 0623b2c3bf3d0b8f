#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "base/hash.hpp"

namespace ptxtune::resident {

/// About how many different values there are among many, in one pass: each sets a bit by its hash, and the share of
/// bits that stay clear tells.
class DistinctValues {
 public:
  /// It will be given at most so many.
  explicit DistinctValues(std::size_t most) : seen_(std::bit_ceil(2 * most + 1024)) {}

  void add(std::uint64_t value) {
    const std::size_t bit = mix64(value) & (seen_.size() - 1);
    set_bits_ += seen_[bit] ? 0 : 1;
    seen_[bit] = true;
  }

  [[nodiscard]] double count() const {
    const auto bits = static_cast<double>(seen_.size());
    return std::max(1.0, std::round(-bits * std::log1p(-static_cast<double>(set_bits_) / bits)));
  }

 private:
  std::vector<bool> seen_;
  std::size_t set_bits_ = 0;
};

}  // namespace ptxtune::resident
