#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/plan.hpp"

namespace ptxtune::worker {

/// The values of a plan's `sizes` on this device.
class Sizes {
 public:
  Sizes(const std::vector<NamedSize>& sizes, std::uint64_t free_bytes, std::uint32_t sm_count);

  /// Throws InputError for a bad expression.
  [[nodiscard]] std::int64_t value(const Quantity& quantity) const;
  /// The value as an element of `type`; throws InputError when it does not fit.
  [[nodiscard]] Bits bits(const Quantity& quantity, ElementType type) const { return to_bits(type, value(quantity)); }
  [[nodiscard]] const Constants& all() const { return values_; }

 private:
  Constants values_;
};

}  // namespace ptxtune::worker
