#pragma once

#include <span>

#include "workloads/resident/reference/table.hpp"

/// Each looks the rows of one side up in an index of the other, whichever way round costs less. An index that exists
/// costs nothing, and one that would have saved its price is built.
namespace ptxtune::resident::cpu {

Pairs join(const Slice& left, const Slice& right, std::span<const KeyPair> keys, Budget& budget);
Table semi_join(const Table& left, const Slice& right, std::span<const KeyPair> keys, Budget& budget);
/// The left rows without a match.
Slice anti_join(const Table& left, const Slice& right, std::span<const KeyPair> keys, Budget& budget);

}  // namespace ptxtune::resident::cpu
