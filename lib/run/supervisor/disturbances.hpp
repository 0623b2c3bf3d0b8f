#pragma once

#include <vector>

#include "supervisor/candidate_table.hpp"

/// What the machine did to a run, as its verdicts show it.
namespace ptxtune::supervisor {

/// The earlier runs' verdicts that were timed at other clocks than any of this run's.
std::vector<CandidateTable::Entry*> resumed_at_other_clocks(CandidateTable& table);

/// True when some verdict was timed at a lower clock than another on the same GPU.
bool clocks_moved(CandidateTable& table);

/// Flags each such verdict `throttled`. Adds a note for each kind of flag, and for the failures that are the machine's.
void note_disturbances(Verdicts& verdicts);

}  // namespace ptxtune::supervisor
