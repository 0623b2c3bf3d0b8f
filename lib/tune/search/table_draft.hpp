#pragma once

#include <functional>
#include <vector>

#include "search/ledger.hpp"

namespace ptxtune::search {

/// What an entry that has no outcome yet may come to.
using HopefulMerit = std::function<double(Ledger::Place)>;

/// Picks the table of kernels from results and hopes, and gives its members at the problems that they would serve.
std::vector<Ledger::Place> draft_table(const Ledger& ledger, const Selection& selection, const HopefulMerit& hopeful);

}  // namespace ptxtune::search
