#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "report/bounds.hpp"
#include "report/figures.hpp"
#include "report/sections.hpp"

namespace ptxtune::report {

void add_counters(Document& document, const Survey& survey) {
  std::vector<Metric> shown;
  for (const std::string_view name : kShownCounters) {
    if (std::ranges::count(survey.metrics, name, &Metric::name) > 0) shown.push_back(describe_metric(name));
  }
  Table table{.columns = {{""}}};
  for (const Metric& metric : shown) table.columns.push_back({metric.label, Align::kRight});
  const auto add_row = [&](std::string name, const Verdict* verdict) {
    if (verdict == nullptr || !has_counters(*verdict)) return false;
    Row& row = table.rows.emplace_back(Row{.cells = {std::move(name)}});
    for (const Metric& metric : shown) {
      const auto figure = metric_of(*verdict, metric.name);
      row.cells.push_back(figure && metric.unit == "%" ? fmt::format("{:.1f}%", figure->value)
                                                       : figure_text(metric, *verdict));
    }
    return true;
  };
  Facts bounds;
  if (survey.standings.size() == 1) {
    const Standings& standings = survey.standings.front();
    if (standings.start != standings.winner) add_row("start", standings.start);
    if (add_row("winner", standings.winner)) table.rows.back().tone = Tone::kGood;
  } else {
    for (std::size_t p = 0; p < survey.standings.size(); ++p) {
      const Verdict* chosen =
          find_verdict(survey.results.runs[p], survey.results.sweep.problems[p].chosen.value_or(""));
      if (add_row(config_text(survey.swept[p]), chosen))
        bounds.push_back({config_text(survey.swept[p]), "bound " + bound_text(*chosen)});
    }
  }
  if (table.rows.empty()) return;
  document.blocks.emplace_back(Heading{"Hardware counters"});
  document.blocks.emplace_back(std::move(table));
  if (!bounds.empty()) document.blocks.emplace_back(std::move(bounds));
}

}  // namespace ptxtune::report
