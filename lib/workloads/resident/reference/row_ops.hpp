#pragma once

#include <span>

#include "workloads/resident/reference/table.hpp"

/// The ops that treat each row by itself.
namespace ptxtune::resident::cpu {

void filter_into(RowStore& result, const Table& input, std::span<const Comparison> tests, Budget& budget);
void project_into(RowStore& result, const Table& input, std::span<const Expression> terms, Budget& budget);
/// Reads no row.
Pairs project_pairs(Pairs pairs, std::span<const Expression> terms, const Schema& schema);

}  // namespace ptxtune::resident::cpu
