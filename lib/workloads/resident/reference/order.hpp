#pragma once

#include <vector>

#include "workloads/resident/reference/table.hpp"

namespace ptxtune::resident::cpu {

/// For each op, whether the order of its result can reach a permanent slot.
std::vector<bool> ops_whose_order_shows(const Schedule& schedule);

/// The rows in the relation's order, which for a set means sorting them.
Rows in_order(const Slice& slice, Budget& budget);

}  // namespace ptxtune::resident::cpu
