#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "workloads/resident/listing.hpp"

namespace ptxtune::resident::rules::souffle {

/// "number", "unsigned" or "symbol".
std::string_view kind_name(ValueKind kind);
/// Whether a `number` or an `unsigned` can have the value.
bool holds(ValueKind kind, std::int64_t number);
/// "a number is from -2147483648 to 2147483647".
std::string_view range_text(ValueKind kind);

/// Gives a program's values the unsigned numbers that the device compares, in the same order. Rules make no new values,
/// so all are known beforehand: a symbol gets its rank among the others, and a `number` its distance from the least
/// one, or from 0 if none is negative.
class Values {
 public:
  /// These give a value a code, which lasts until settle().
  u64 add_symbol(std::string_view text);
  u64 add_number(ValueKind kind, std::int64_t number);

  /// Called once, after all values have been added.
  Legend settle();
  [[nodiscard]] u64 stored(ValueKind kind, u64 code) const;

 private:
  std::deque<std::string> symbols_;  ///< By code.
  std::unordered_map<std::string_view, u32> codes_;
  std::vector<u32> ranks_;
  std::int64_t least_number_ = 0;
};

}  // namespace ptxtune::resident::rules::souffle
