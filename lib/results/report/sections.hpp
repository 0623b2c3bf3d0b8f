#pragma once

#include <cstddef>

#include "report/document.hpp"
#include "report/standings.hpp"

/// The parts of a report that text, Markdown and HTML share. Each adds nothing when it has nothing to say; `top`
/// limits the rows of a table, and 0 is no limit.
namespace ptxtune::report {

/// The winner, its time, rates, speed-ups and ties, followed by the cautions.
void add_overview(Document& document, const Verdicts& verdicts, const Standings& standings);
/// The winner beside the spec's `start`.
void add_start(Document& document, const Verdicts& verdicts, const Standings& standings);
void add_ranking(Document& document, const Standings& standings, std::size_t top);
void add_effects(Document& document, const Standings& standings);
/// Grouped by cause, the largest group first, and then the dimensions that they line up with.
void add_failures(Document& document, const Standings& standings, std::size_t top);

}  // namespace ptxtune::report
