#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "launch/buffer.hpp"

/// Other inputs for the same problem, on which candidates are tried. A range that the user stated is always kept.
namespace ptxtune {

enum class InputSet {
  kPlanned,
  /// Drawn anew from the same ranges. Long sums of positive floats all come out alike, within a 16-bit type's tolerance
  /// of each other and of the first set's, so a stale or misplaced one would pass. Those floats are therefore drawn
  /// unevenly: smaller on the whole, and smaller in some places than in others.
  kSecond,
  kSigned,   ///< Floats of the default range, [0, 1), are drawn from [-1, 1).
  kBytes,    ///< 8-bit types of the default range take all their values. Wider integers are often indexes.
  kSloped,   ///< Drawn floats are Variation::Kind::kSloped, and given ones kGentle.
  kSpiky,    ///< Drawn floats are kSpiky.
  kFilled,   ///< Floats that are only read, and all alike, are kFilled.
  kStirred,  ///< All inputs that are not drawn are kStirred.
  kHalved,   ///< Drawn inputs are as in kSecond, and the others kHalved.
};
inline constexpr std::size_t kInputSets = static_cast<std::size_t>(InputSet::kHalved) + 1;

/// What every finalist is tried on.
inline constexpr std::array kHarderSets{InputSet::kSecond, InputSet::kSigned, InputSet::kBytes, InputSet::kSloped,
                                        InputSet::kSpiky};
/// For outputs that show nothing, the milder first. They change what the user chose, so they are not used otherwise.
inline constexpr std::array kLivelierSets{InputSet::kFilled, InputSet::kStirred};

/// Completes "wrong on ...".
std::string_view describe(InputSet inputs);

/// True for contents that come from a seed.
bool is_drawn(const Init& init);

std::vector<Buffer> with_inputs(std::vector<Buffer> buffers, InputSet inputs);

/// False when that set is just the planned one.
bool has_inputs(const std::vector<Buffer>& buffers, InputSet inputs);

/// False when two candidates would get different numbers in that set. A variation depends on a buffer's length and
/// contents, and candidates may define those in their own ways.
bool vary_alike(const std::vector<Buffer>& ones, const std::vector<Buffer>& others, InputSet inputs);

/// True for an `in` or `inout` buffer that holds the user's numbers, and not addresses or the planner's own counts.
bool holds_input(const Buffer& buffer);

/// True when an input is the same in all these sets as in the planned one, though InputSet::kHalved would change it.
bool has_fixed_input(const std::vector<Buffer>& buffers, const std::vector<InputSet>& sets);

}  // namespace ptxtune
