#pragma once

#include <span>

#include "workloads/resident/schedule.hpp"

/// The relational ops on the host, written for plainness.
namespace ptxtune::resident {

Rows filter_rows(const Rows& input, std::span<const Comparison> tests);
Rows project_rows(const Rows& input, std::span<const Expression> terms);
/// The size of an inner join, without making it.
u64 count_pairs(const Rows& left, const Rows& right, std::span<const KeyPair> keys);
Rows join_rows(const Rows& left, const Rows& right, std::span<const KeyPair> keys);
Rows semi_join_rows(const Rows& left, const Rows& right, std::span<const KeyPair> keys, bool negated);

/// Ascending, with repeats kept.
Rows sorted_rows(const Rows& input);
bool is_sorted(const Rows& rows);
/// Both take sorted rows, and give sorted rows without repeats.
Rows union_rows(const Rows& a, const Rows& b);
Rows diff_rows(const Rows& a, const Rows& b);

}  // namespace ptxtune::resident
