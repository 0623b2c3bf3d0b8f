#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/config.hpp"

/// Python expressions that involve lists, as T1 files write a parameter's values and an argument's size: literals,
/// `range`, `list`, `+`, one-variable comprehensions, indexing, `len`, `min` and `max`. Errors are InputErrors.
namespace ptxtune::expr {

inline constexpr std::size_t kMaxListLength = 1'000'000;

using NamedLists = std::map<std::string, std::vector<DimValue>, std::less<>>;

std::vector<DimValue> evaluate_list(std::string_view text);

/// A single value, from an expression whose names stand for whole lists.
DimValue evaluate_over_lists(std::string_view text, const NamedLists& lists);

}  // namespace ptxtune::expr
