#pragma once

#include <vector>

#include "formats/buffer.hpp"

/// Other inputs for the same problem, on which finalists are tried. Only `random` and `normal` buffers change.
namespace ptxtune {

enum class InputSet {
  kPlanned,
  /// Drawn anew from the same ranges. Long sums of positive floats all come out alike, within a 16-bit type's tolerance
  /// of each other and of the first set's, so a stale or misplaced one would pass. Those floats are therefore drawn
  /// unevenly: smaller on the whole, and smaller in some places than in others.
  kSecond,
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
