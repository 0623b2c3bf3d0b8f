#pragma once

#include <vector>

#include "formats/buffer.hpp"

/// Other inputs for the same problem, on which finalists are tried. Only `random` and `normal` buffers change.
namespace ptxtune {

enum class InputSet {
  kPlanned,
  kSecond,  ///< Drawn anew from the same distributions.
  kSigned,  ///< Floats that are planned in [0, max) are drawn from [-max, max).
};

/// True for contents that come from a seed.
bool is_drawn(const Init& init);

std::vector<Buffer> with_inputs(std::vector<Buffer> buffers, InputSet inputs);

/// False when that set is just the planned one.
bool has_inputs(const std::vector<Buffer>& buffers, InputSet inputs);

/// True when an input holds data, not just one value or addresses, and is the same in every set.
bool has_fixed_input(const std::vector<Buffer>& buffers);

}  // namespace ptxtune
