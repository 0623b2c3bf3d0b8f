#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "arrays/element_type.hpp"

namespace ptxtune {

/// What verdicts keep of one expected output: a few kilobytes that tell a changed answer from rounding.
///
/// The output is cut into at most kStretches equal stretches. One element of each shows a broad change, however uneven
/// the sizes are. A sum over each shows a change of few elements. Its terms have random signs, so that rounding errors
/// add up only as their square root, even if they all lean one way.
struct Answer {
  static constexpr std::uint32_t kStretches = 256;

  struct Sum {
    double value = 0;
    double allowance = 0;  ///< The most that errors within the tolerance move it, but for a chance of under 1 in 1,000.
    bool operator==(const Sum&) const = default;
  };

  std::string name;
  std::uint64_t elements = 0;           ///< Or rows.
  std::optional<std::uint64_t> digest;  ///< Of an output that must be exact.
  /// The rest is only for a check of values.
  std::optional<ElementType> type;
  double rtol = 0;
  double atol = 0;
  double mismatches = 0;
  std::uint64_t non_finite = 0;
  std::vector<Bits> samples;
  std::vector<Sum> sums;  ///< None where a digest or the samples say it all, or where some elements may be far off.
  bool operator==(const Answer&) const = default;

  /// The index of a stretch's first element. The stretch after the last gives the length.
  [[nodiscard]] std::uint64_t start_of(std::uint64_t stretch) const;
  [[nodiscard]] std::uint64_t sampled_in(std::uint64_t stretch) const;
};

}  // namespace ptxtune
