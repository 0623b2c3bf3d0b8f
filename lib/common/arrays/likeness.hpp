#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "arrays/tolerance.hpp"

/// Ways in which two arrays can give the same answer, though they differ element by element.
namespace ptxtune {

/// What two kernels left in one buffer.
struct TwoOutputs {
  ElementType type = ElementType::kF32;
  std::string_view got;
  std::string_view expected;  ///< As long as `got`, unless they are partial sums.
  Tolerance tolerance;
  std::optional<Bits> initial;  ///< What every element held before.
};

/// True when, along some axis, each fills a different number of leading slots, and their sums agree. The sums must need
/// the further slots, so a dropped tail is no such case. The shape is not known, so every axis that fits is tried.
/// Where their lengths differ, it is along that axis.
bool are_partial_sums(const TwoOutputs& outputs);

/// True when each is the same array with other elements set to zero: about as many, as varied, and scattered.
bool are_masked_alike(const TwoOutputs& outputs);

/// True when they could be samples of one distribution, and are large enough to show if they were not.
bool are_distributed_alike(const TwoOutputs& outputs);

}  // namespace ptxtune
