#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "base/config.hpp"

namespace ptxtune::expr {

/// The value of a name, or nothing when it is unknown. Names may contain dots after their first character.
using Lookup = std::function<std::optional<DimValue>(std::string_view name)>;

/// Parses and evaluates an integer expression once: `+ - * / %`, comparisons, `and or not`, parentheses, `min`, `max`,
/// `ceil_div`, `pow2_floor`, `pow2_ceil`. Truth is 1 or 0. Throws InputError that quotes the text, on bad syntax, an
/// unknown name, overflow or division by zero.
std::int64_t evaluate(std::string_view text, const Lookup& lookup);
std::int64_t evaluate(std::string_view text, const Constants& constants, const Config& config = {});

}  // namespace ptxtune::expr
