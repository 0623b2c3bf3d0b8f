#include "arrays/tolerance.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <vector>

namespace ptxtune {
namespace {

struct FloatRules {
  double rtol;
  double atol_beside_rtol;  ///< What the plan format gives a check that states only `rtol`.
  double share_of_typical;  ///< What a sum in another order may cost an element that cancels.
  double underflow;         ///< What flushing or rounding a subnormal number may cost.
  Bits rounding_steps;      ///< Values that lie no more steps apart may all be roundings of one number.
};

FloatRules rules_of(ElementType type) {
  // One step of these types is up to an eighth and a quarter of the value.
  if (type == ElementType::kF8E4M3) return {0.13, 0x1p-9, 2e-2, 0x1p-9, 1};
  if (type == ElementType::kF8E5M2) return {0.26, 0x1p-16, 2e-2, 0x1p-16, 1};
  if (type == ElementType::kF16) return {1e-2, 1e-3, 5e-3, 0x1p-23, 2};
  if (type == ElementType::kBF16) return {5e-2, 1e-2, 2e-2, FLT_MIN, 1};
  if (type == ElementType::kF32) return {1e-4, 1e-5, 1.5e-4, FLT_MIN, 8};
  return {1e-10, 1e-12, 1.5e-10, DBL_MIN, 4096};
}

std::size_t dropped_bits(std::size_t bytes) { return 8 * std::max<std::size_t>(bytes, 2) - 16; }

template <typename Word>
void take_census(std::string_view elements, Bits infinity, Census& census) {
  for (std::size_t at = 0; at + sizeof(Word) <= elements.size(); at += sizeof(Word)) {
    Word word = 0;
    std::memcpy(&word, elements.data() + at, sizeof word);
    const Bits size = word & (~Bits{0} >> (65 - 8 * sizeof word));
    if (size >= infinity) continue;
    ++census.counts[size >> dropped_bits(sizeof word)];
    census.least = std::min(census.least, size);
    census.most = std::max(census.most, size);
  }
}

struct Bin {
  double size;
  std::uint64_t up_to_here;  ///< Elements of this size or less.
};

/// Takes sentinels and outliers off the top, however many they are. They are a group with an empty stretch below it.
/// A stray tiny value also lies far below the rest, so the group must be all of one size, or else the minority.
void drop_sentinels(std::vector<Bin>& bins) {
  constexpr double kGap = 4;
  constexpr double kWideGap = 256;
  constexpr std::uint64_t kMany = 16;
  for (std::size_t first = bins.size(); first-- > 1;) {
    const Bin& below = bins[first - 1];
    const double gap = bins[first].size / below.size;
    if (gap < kGap) continue;
    const std::uint64_t count = bins.back().up_to_here - below.up_to_here;
    const bool alike = bins.back().size <= 2 * bins[first].size;
    if (gap >= kWideGap ? alike || count <= below.up_to_here : alike && count >= kMany) bins.resize(first);
  }
}

}  // namespace

Tolerance default_tolerance(ElementType type, std::optional<ElementType> precision) {
  if (!is_float(type)) return {};
  if (precision && rules_of(*precision).rtol <= rules_of(type).rtol) precision.reset();
  const FloatRules rules = rules_of(precision.value_or(type));
  return {.rtol = rules.rtol, .atol = rules.atol_beside_rtol, .follows_data = true, .precision = precision};
}

Magnitudes magnitudes_of(ElementType type, std::string_view elements) {
  Census census;
  const Bits infinity = to_bits(type, HUGE_VAL);
  if (size_of(type) == 1) take_census<std::uint8_t>(elements, infinity, census);
  if (size_of(type) == 2) take_census<std::uint16_t>(elements, infinity, census);
  if (size_of(type) == 4) take_census<std::uint32_t>(elements, infinity, census);
  if (size_of(type) == 8) take_census<std::uint64_t>(elements, infinity, census);
  return magnitudes_of(type, census);
}

Magnitudes magnitudes_of(ElementType type, const Census& census) {
  std::vector<Bin> bins;
  std::uint64_t total = 0;
  for (Bits top = 1; top < census.counts.size(); ++top) {
    if (census.counts[top] == 0) continue;
    total += census.counts[top];
    bins.push_back({to_double(type, top << dropped_bits(size_of(type))), total});
  }
  if (bins.empty()) return {};
  drop_sentinels(bins);
  const std::uint64_t quartile = (bins.back().up_to_here - 1) * 3 / 4;
  return {.least = to_double(type, census.least),
          .typical = std::ranges::upper_bound(bins, quartile, {}, &Bin::up_to_here)->size,
          .most = bins.back().size,
          .vary = census.most - census.least > rules_of(type).rounding_steps};
}

Tolerance following(Tolerance planned, ElementType type, double planned_most, const Magnitudes& expected,
                    double noise) {
  const ElementType rounded_as = planned.precision.value_or(type);
  const FloatRules rules = rules_of(rounded_as);
  double given = 0;
  if (!planned.follows_data) {
    const double growth = planned_most > 0 ? std::max(1.0, expected.most / planned_most) : 1;
    given = std::max(planned.atol * growth, planned.rtol * (expected.typical - expected.least));
  }
  planned.rtol = std::max(planned.rtol, rules.rtol);
  planned.atol = std::max({given, scaled_atol(rounded_as, expected, noise), 2 * rules.underflow});
  return planned;
}

double scaled_atol(ElementType type, const Magnitudes& expected, double noise) {
  // A few runs show only part of the noise. But a reference that is far noisier than rounding explains has a race,
  // and must not open the door for every candidate.
  constexpr double kNoiseMargin = 4;
  constexpr double kMostWidening = 100;
  const FloatRules rules = rules_of(type);
  const double cancellation = rules.share_of_typical * (expected.typical - expected.least);
  const double variation = std::min(kNoiseMargin * noise, kMostWidening * rules.share_of_typical * expected.typical);
  // The cap keeps zeros and a factor of two out, also where the values are at the very bottom of the type's range.
  return std::min(std::max({cancellation, variation, rules.underflow}), expected.typical / 4);
}

}  // namespace ptxtune
