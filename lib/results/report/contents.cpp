#include "report/contents.hpp"

#include <algorithm>
#include <utility>

#include "report/cautions.hpp"
#include "report/failure_patterns.hpp"
#include "report/sections.hpp"

namespace ptxtune::report {

Contents contents_of(const Survey& survey, std::size_t top) {
  constexpr std::size_t kFewestRows = 10;
  const std::size_t rows = top == 0 ? 0 : std::max(top, kFewestRows);
  Contents contents{.title = run_title(survey.results.runs)};
  add_failures(contents.failures, survey, rows);
  if (survey.standings.size() > 1) {
    add_overview(contents.overview, survey, table_facts(survey));
    add_kernels(contents.kernels, survey, rows);
    add_counters(contents.kernels, survey);
    add_services(contents.kernels, survey);
    return contents;
  }
  contents.close_up = 0;
  const Verdicts& run = survey.results.runs.front();
  const Standings& standings = survey.standings.front();
  add_overview(contents.overview, survey, winner_facts(run, standings));
  add_start(contents.start, run, standings);
  add_counters(contents.start, survey);
  add_frontier(contents.start, standings);
  add_services(contents.start, survey);
  add_ranking(contents.ranking, standings, top);
  add_effects(contents.effects, standings);
  for (std::string& pattern : failure_patterns(standings))
    contents.failures.blocks.emplace_back(Paragraph{std::move(pattern)});
  return contents;
}

}  // namespace ptxtune::report
