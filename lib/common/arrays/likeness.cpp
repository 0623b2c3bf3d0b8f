#include "arrays/likeness.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>
#include <vector>

#include "arrays/elements.hpp"
#include "base/files.hpp"

namespace ptxtune {
namespace {

/// One of the two outputs.
class Side {
 public:
  Side(const TwoOutputs& outputs, std::string_view bytes)
      : type_(outputs.type), width_(size_of(type_)), bytes_(bytes), initial_(outputs.initial) {}

  [[nodiscard]] std::uint64_t len() const { return bytes_.size() / width_; }
  [[nodiscard]] Bits bits(std::uint64_t i) const { return element_at(bytes_, width_, i); }
  [[nodiscard]] double value(std::uint64_t i) const {
    return type_ == ElementType::kF32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits(i)))
                                      : to_double(type_, bits(i));
  }
  [[nodiscard]] bool is_unwritten(std::uint64_t i) const { return bits(i) == initial_; }
  /// What it adds to a sum.
  [[nodiscard]] double part(std::uint64_t i) const { return is_unwritten(i) ? 0 : value(i); }

 private:
  ElementType type_;
  std::size_t width_;
  std::string_view bytes_;
  std::optional<Bits> initial_;
};

/// An axis of both arrays, along which each has so many `sums`, of slots that are `stride` apart.
struct Axis {
  std::uint64_t sums;
  std::uint64_t stride;

  [[nodiscard]] std::uint64_t slots(const Side& side) const { return side.len() / sums; }
  [[nodiscard]] std::uint64_t index(const Side& side, std::uint64_t sum, std::uint64_t slot) const {
    return (sum / stride * slots(side) + slot) * stride + sum % stride;
  }
};

std::vector<std::uint64_t> divisors_of(std::uint64_t number) {
  std::vector<std::uint64_t> all;
  for (std::uint64_t divisor = 1; divisor * divisor <= number; ++divisor) {
    if (number % divisor != 0) continue;
    all.push_back(divisor);
    if (divisor * divisor != number) all.push_back(number / divisor);
  }
  std::ranges::sort(all);
  return all;
}

class Folding {
 public:
  explicit Folding(const TwoOutputs& outputs)
      : outputs_(outputs), got_(outputs, outputs.got), expected_(outputs, outputs.expected) {}

  /// The shortest axes come first. A longer one may span several true ones, and would hide what is misplaced in those.
  [[nodiscard]] bool finds_an_axis() const {
    if (got_.len() == 0 || expected_.len() == 0 || !fold({1, 1}, 0).is_roughly_right()) return false;
    const std::uint64_t common = std::gcd(got_.len(), expected_.len());
    for (const std::uint64_t share : divisors_of(common)) {
      const std::uint64_t sums = common / share;
      if (most_slots({sums, 1}) == 1) continue;
      bool fits_partly = false;
      for (const std::uint64_t stride : divisors_of(sums)) {
        const Axis axis{sums, stride};
        const std::vector<Sums> all = fold_while_it_may_fit(axis);
        if (all.size() == sums && agree(axis, all)) return true;
        fits_partly |= agree_in_part(all);
      }
      if (fits_partly) return false;
    }
    return false;
  }

 private:
  static constexpr double kMostShareOfFurtherSlots = 0.03;

  struct Sums {
    double got = 0;
    double expected = 0;
    double squares = 0;  ///< Of both sides' parts.
    std::uint64_t got_slots = 0;
    std::uint64_t expected_slots = 0;

    [[nodiscard]] double size() const { return std::max(std::fabs(expected), std::sqrt(squares / 2)); }
    [[nodiscard]] bool is_roughly_right() const { return std::fabs(got - expected) <= size() / 4; }
  };

  [[nodiscard]] std::uint64_t most_slots(Axis axis) const { return std::max(axis.slots(got_), axis.slots(expected_)); }

  [[nodiscard]] Sums fold(Axis axis, std::uint64_t sum) const {
    Sums sums;
    const auto add = [&](const Side& side, double& total, std::uint64_t& used) {
      const std::uint64_t slots = axis.slots(side);
      for (std::uint64_t slot = 0, i = axis.index(side, sum, 0); slot < slots; ++slot, i += axis.stride) {
        const double part = side.part(i);
        total += part;
        sums.squares += part * part;
        if (part != 0) used = slot + 1;
      }
    };
    add(got_, sums.got, sums.got_slots);
    add(expected_, sums.expected, sums.expected_slots);
    return sums;
  }

  /// A caller adds up all the leading slots, so where it does not start with zeros, none may be left out.
  [[nodiscard]] bool has_hole(const Side& side, const Side& other, Axis axis, std::uint64_t sum,
                              std::uint64_t used) const {
    if (outputs_.initial.value_or(0) == 0 || other.is_unwritten(axis.index(other, sum, 0))) return false;
    for (std::uint64_t slot = 0; slot < used; ++slot) {
      if (side.is_unwritten(axis.index(side, sum, slot))) return true;
    }
    return false;
  }

  [[nodiscard]] double atol_for(const std::vector<Sums>& all) const {
    const Tolerance& tolerance = outputs_.tolerance;
    if (!tolerance.follows_data) return tolerance.atol;
    std::vector<double> expected(all.size());
    std::ranges::transform(all, expected.begin(), &Sums::expected);
    return scaled_atol(tolerance.precision.value_or(outputs_.type),
                       magnitudes_of(ElementType::kF64, bytes_of(expected)), 0);
  }

  [[nodiscard]] std::vector<Sums> fold_while_it_may_fit(Axis axis) const {
    constexpr std::uint64_t kMostRoughMisses = 64;
    std::vector<Sums> all;
    for (std::uint64_t sum = 0, misses = 0; sum < axis.sums; ++sum) {
      const Sums& sums = all.emplace_back(fold(axis, sum));
      if (std::min(sums.got_slots, sums.expected_slots) == most_slots(axis)) return {};
      if (!sums.is_roughly_right() && ++misses > kMostRoughMisses + sum / 8) break;
    }
    return all;
  }

  /// True when more sums of unlike numbers of parts agree than chance explains, and more differ than rounding does.
  [[nodiscard]] bool agree_in_part(const std::vector<Sums>& all) const {
    const double share = std::min(outputs_.tolerance.rtol, kMostShareOfFurtherSlots);
    std::uint64_t agreeing = 0;
    std::uint64_t differing = 0;
    for (const Sums& sums : all) {
      if (sums.got_slots == sums.expected_slots || std::min(sums.got_slots, sums.expected_slots) == 0) continue;
      agreeing += std::fabs(sums.got - sums.expected) <= share * sums.size() ? 1 : 0;
      differing += sums.is_roughly_right() ? 0 : 1;
    }
    return agreeing > 2 && differing > 0 && 3 * agreeing >= differing;
  }

  [[nodiscard]] bool agree(Axis axis, const std::vector<Sums>& all) const {
    const std::uint64_t got_slots = std::ranges::max(all, {}, &Sums::got_slots).got_slots;
    const std::uint64_t expected_slots = std::ranges::max(all, {}, &Sums::expected_slots).expected_slots;
    if (got_slots == expected_slots || std::min(got_slots, expected_slots) == 0) return false;
    const double atol = atol_for(all);
    const Side& longer = got_slots > expected_slots ? got_ : expected_;
    double errors = 0;
    double further = 0;
    for (std::uint64_t sum = 0; sum < all.size(); ++sum) {
      const double error = std::fabs(all[sum].got - all[sum].expected);
      if (!(error <= atol + outputs_.tolerance.rtol * all[sum].size()) ||
          has_hole(got_, expected_, axis, sum, got_slots) || has_hole(expected_, got_, axis, sum, expected_slots))
        return false;
      double rest = 0;
      for (std::uint64_t slot = std::min(got_slots, expected_slots); slot < axis.slots(longer); ++slot)
        rest += longer.part(axis.index(longer, sum, slot));
      errors += error;
      further += std::fabs(rest);
    }
    return errors < kMostShareOfFurtherSlots * further;
  }

  const TwoOutputs& outputs_;
  Side got_;
  Side expected_;
};

/// How often something held in a row of trials, and how often in a row at most.
struct Runs {
  std::uint64_t trials = 0;
  std::uint64_t hits = 0;
  std::uint64_t present = 0;
  std::uint64_t longest = 0;

  void note(bool holds) {
    ++trials;
    hits += holds ? 1 : 0;
    present = holds ? present + 1 : 0;
    longest = std::max(longest, present);
  }
  /// False for a run that chance gives once in a million arrays, such as a stretch that was left out.
  [[nodiscard]] bool are_scattered() const {
    const double odds = static_cast<double>(hits) / static_cast<double>(std::max<std::uint64_t>(trials, 1));
    return hits == 0 || (odds < 1 && static_cast<double>(trials) * std::pow(odds, longest) > 1e-6);
  }
};

std::vector<double> sorted_sample(const Side& side) {
  constexpr std::uint64_t kMostSampled = std::uint64_t{1} << 18U;
  std::vector<double> sample;
  for (std::uint64_t i = 0; i < side.len(); i += side.len() / kMostSampled | 1U) sample.push_back(side.value(i));
  std::ranges::sort(sample);
  return sample;
}

/// How many different patterns of zeros its stretches have. A mask that every block repeats has few.
std::size_t count_patterns(const Side& side) {
  constexpr std::uint64_t kStretch = 64;
  constexpr std::uint64_t kMostStretches = 4096;
  std::vector<std::uint64_t> patterns(std::min(side.len() / kStretch, kMostStretches));
  for (std::uint64_t i = 0; i < patterns.size() * kStretch; ++i)
    patterns[i / kStretch] = patterns[i / kStretch] * 2 + (side.value(i) == 0 ? 1 : 0);
  return std::set(patterns.begin(), patterns.end()).size();
}

}  // namespace

bool are_partial_sums(const TwoOutputs& outputs) { return Folding(outputs).finds_an_axis(); }

bool are_masked_alike(const TwoOutputs& outputs) {
  constexpr double kDeviations = 5;
  constexpr std::uint64_t kFewestDropped = 8;
  const Side got(outputs, outputs.got);
  const Side expected(outputs, outputs.expected);
  Runs got_drops;
  Runs expected_drops;
  for (std::uint64_t i = 0; i < got.len(); ++i) {
    const double own = got.value(i);
    const double other = expected.value(i);
    if (std::isnan(own) && std::isnan(other) && outputs.tolerance.equal_nan) continue;
    if (!std::isfinite(own - other) && own != other) return false;
    if (own != 0 && other != 0 &&
        std::fabs(own - other) > outputs.tolerance.atol + outputs.tolerance.rtol * std::fabs(other))
      return false;
    if (other != 0) got_drops.note(own == 0);
    if (own != 0) expected_drops.note(other == 0);
  }
  const auto [fewer, more] = std::minmax(got_drops.hits, expected_drops.hits);
  const auto [duller, richer] = std::minmax({count_patterns(got), count_patterns(expected)});
  return fewer >= kFewestDropped && static_cast<double>(more - fewer) <= kDeviations * std::sqrt(more + fewer) &&
         richer <= 3 * duller && got_drops.are_scattered() && expected_drops.are_scattered();
}

bool are_distributed_alike(const TwoOutputs& outputs) {
  constexpr std::uint64_t kFewest = 1024;
  const Side got(outputs, outputs.got);
  const Side expected(outputs, outputs.expected);
  if (got.len() < kFewest) return false;
  for (const Side* side : {&got, &expected}) {
    Runs unwritten;
    for (std::uint64_t i = 0; i < side->len(); ++i) {
      if (!std::isfinite(side->value(i))) return false;
      unwritten.note(side->is_unwritten(i));
    }
    if (!unwritten.are_scattered()) return false;
  }
  // Kolmogorov and Smirnov's test. Samples of one distribution fail this bound once in 30 million.
  const std::vector<double> ours = sorted_sample(got);
  const std::vector<double> theirs = sorted_sample(expected);
  const double most_apart = 3 * std::sqrt(2 * static_cast<double>(ours.size()));
  const auto is_ranked_alike = [&](double value) {
    const auto rank = [&](const std::vector<double>& all) {
      return std::ranges::upper_bound(all, value) - all.begin();
    };
    return static_cast<double>(std::abs(rank(ours) - rank(theirs))) <= most_apart;
  };
  return std::ranges::all_of(ours, is_ranked_alike) && std::ranges::all_of(theirs, is_ranked_alike);
}

}  // namespace ptxtune
