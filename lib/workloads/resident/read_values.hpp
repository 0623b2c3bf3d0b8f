#pragma once

#include <optional>
#include <string_view>

#include "ptx/resident/abi.hpp"
#include "spec/blueprint.hpp"

/// The kinds of value that a schedule has beyond TOML's own.
namespace ptxtune::resident {

using spec::Node;

/// An integer, a decimal or hexadecimal one in a string, or an expression over `problem`.
u64 read_number(const Node& node, const Constants& problem, u64 most = ~0ULL);
/// The member `key` as such a number; 0 when there is none.
u32 u32_or_zero(const Node& table, std::string_view key, const Constants& problem);
bool flag_or(const Node& table, std::string_view key, bool fallback);
/// The items of a list that must have so many.
const std::vector<Node>& read_items(const Node& list, std::size_t count);

/// "12" or "0xc".
std::optional<u64> parse_unsigned(std::string_view text);

}  // namespace ptxtune::resident
