#pragma once

#include <cstddef>
#include <string>

#include "report/document.hpp"
#include "report/survey.hpp"

/// The parts of a report that text, Markdown and HTML share. Each adds nothing when it has nothing to say; `top`
/// limits the rows of a table, and 0 is no limit.
namespace ptxtune::report {

// Of one problem.
/// The winner, its metrics, rates, speed-ups, ties and check.
Facts winner_facts(const Verdicts& verdicts, const Standings& standings);
/// The winner beside the spec's `start`.
void add_start(Document& document, const Verdicts& verdicts, const Standings& standings);
void add_ranking(Document& document, const Standings& standings, std::size_t top);
/// The candidates that no other beats in both time and energy.
void add_frontier(Document& document, const Standings& standings);
void add_effects(Document& document, const Standings& standings);

// Of the table of kernels.
Facts table_facts(const Survey& survey);
/// Each problem's kernel and what it loses, the members, and the loss against their number.
void add_kernels(Document& document, const Survey& survey, std::size_t top);
/// An HTML table of each configuration's loss at each problem: the table's members, and those that come closest to
/// winning somewhere.
std::string loss_map(const Survey& survey);

// Of all problems together.
/// The sizes and alignments that each kernel of a launcher is given, and the first probe that it failed.
void add_services(Document& document, const Survey& survey);
/// The hardware counters of the start and the winner; in a sweep, of each problem's kernel, with what bounds it.
void add_counters(Document& document, const Survey& survey);
/// The `leading` facts and what was tried, followed by the cautions and the notes.
void add_overview(Document& document, const Survey& survey, Facts leading);
/// Grouped by cause, the largest group first.
void add_failures(Document& document, const Survey& survey, std::size_t top);

}  // namespace ptxtune::report
