#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "arrays/element_type.hpp"

/// How far an output may be from what is expected, and the default that is worked out from the expected values.
namespace ptxtune {

/// An element matches when |got - expected| <= atol + rtol * |expected|.
struct Tolerance {
  double rtol = 0;
  double atol = 0;
  bool equal_nan = false;
  /// No bound was given, so the runner puts scaled_atol() in place of `atol`.
  bool follows_data = false;
  /// The share of the elements that need not match. It never excuses a NaN or an infinity.
  double mismatches = 0;
  /// With `follows_data`: a coarser type than the buffer's, whose default applies.
  std::optional<ElementType> precision;
  /// For integers: 0 was given as the bound, and is not just their default.
  bool is_strict = false;
  bool operator==(const Tolerance&) const = default;
};

/// Exact for integers. For floats it follows the data; its `atol` is what a plan gets that gives only `rtol`.
/// `precision` is a float type that the values have passed through. It counts only where it is coarser.
Tolerance default_tolerance(ElementType type, std::optional<ElementType> precision = std::nullopt);

/// The sizes of the finite elements of a float array, without their signs.
struct Magnitudes {
  double least = 0;
  /// The upper quartile of those that are neither zero nor sentinels; 0 when there are none.
  double typical = 0;
  double most = 0;  ///< Roughly, and without sentinels.
  /// True when they differ by more than rounding explains, so that no constant is a right answer.
  bool vary = false;
};

/// An output of no more elements than this says too little about its own scale.
inline constexpr std::uint64_t kFewElements = 8;

/// The finite elements of a float array, counted by their top 16 bits less the sign. That orders them by size.
struct Census {
  static constexpr std::size_t kBins = std::size_t{1} << 15U;
  std::vector<std::uint64_t> counts = std::vector<std::uint64_t>(kBins);
  Bits least = ~Bits{0};
  Bits most = 0;
};

Magnitudes magnitudes_of(ElementType type, const Census& census);
Magnitudes magnitudes_of(ElementType type, std::string_view elements);

/// The tolerance for outputs of inputs that the user never saw, where sums may cancel and sizes are others. It is no
/// tighter than the default, and what the user gave grows as the outputs do.
Tolerance following(Tolerance planned, ElementType type, double planned_most, const Magnitudes& expected, double noise);

/// The absolute part of the default tolerance.
///
/// Rounding errors are in proportion to a sum's terms, not to its result, so an element that cancels to nearly nothing
/// is as uncertain as a typical one. The absolute part makes up for that difference, and for no more: it vanishes
/// where all elements are of one size. `noise` is how far the reference differs from itself between runs.
double scaled_atol(ElementType type, const Magnitudes& expected, double noise);

}  // namespace ptxtune
