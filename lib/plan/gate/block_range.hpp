#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "gate/value.hpp"

namespace ptxtune::gate {

/// A box of the grid's blocks, judged at once. Where its blocks would act differently it shrinks towards its first
/// block, which leaves true all that was worked out before.
struct BlockRange {
  ptx::Extent first{};
  ptx::Extent further{};  ///< How many more blocks it holds along each axis.

  /// Whether a value with these slopes stays at most `down` below and `up` above what it is in the first block.
  [[nodiscard]] bool keeps_within(const std::array<Wide, 3>& slopes, Wide down, Wide up) const;
  /// Shrinks until keeps_within() is true.
  void shrink_to(const std::array<Wide, 3>& slopes, Wide down, Wide up);
  /// The blocks of this range that `part`, which it shrank to, does not hold.
  [[nodiscard]] std::vector<BlockRange> without(const BlockRange& part) const;
};

}  // namespace ptxtune::gate
