#pragma once

#include <cstddef>
#include <vector>

#include "supervisor/candidate_table.hpp"

namespace ptxtune::supervisor {

/// The safe candidates that have run through, and are not known to be wrong in themselves: those that are `ok`, and
/// those that dissent. In the table's order.
std::vector<CandidateTable::Entry*> voters_of(CandidateTable& table);

/// Candidates in the order in which to ask them, where asking all would take too long.
struct Panel {
  std::vector<CandidateTable::Entry*> members;
  /// The first so many have each value of each dimension among them, with `known`'s. Faults mostly follow one value.
  std::size_t covering = 0;
};

/// The faster come first, among the covering ones and among the rest.
Panel panel_of(std::vector<CandidateTable::Entry*> entries, const Config& known);

}  // namespace ptxtune::supervisor
