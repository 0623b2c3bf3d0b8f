#pragma once

#include <optional>

#include "workloads/resident/reference/table.hpp"

/// Union and diff. Their results are sets, and they read no more of a large set than they must.
namespace ptxtune::resident::cpu {

/// Null unless the table is a slice of a set.
const Slice* as_set(const Table& table);

void insert_into(RowStore& set, const Table& rows, Budget& budget);
/// Adds to the store of one of them, where that leaves the other slices of it as they are.
Table unite(const Table& one, const Table& other, Budget& budget);

/// The diff of two slices of one set, where that is a slice too.
std::optional<Slice> cut_off(const Table& rows, const Slice& set);
/// The diff, in a store of its own.
Slice subtract(const Table& rows, const Slice& set, Budget& budget);
/// The diff, right after `total` in its store, so that their union is a slice too. That must be all of the store.
Slice subtract_in_place(const Table& rows, const Slice& total, Budget& budget);

bool contains(const Slice& set, const Slice& rows, Budget& budget);

}  // namespace ptxtune::resident::cpu
