#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

/// Numbers as C++ spells them.
namespace ptxtune {

/// The value of "16u", "0x10", "-1" or "(1 << 10) * 4". Nothing for a name, another operator or an overflow.
std::optional<std::int64_t> c_integer(std::string_view text);

/// The value of "0.5f", "1e-3" or "2".
std::optional<double> c_float(std::string_view text);

}  // namespace ptxtune
