#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "report/figures.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

Row comparison_row(std::string name, const Verdict& verdict, const Verdict& start,
                   const std::vector<std::string>& differing, const std::vector<Metric>& metrics) {
  Row row{.cells = {std::move(name)}};
  for (const std::string& dimension : differing) row.cells.push_back(to_string(verdict.dims.at(dimension)));
  const double ms = verdict.summary.value().median_ms;
  for (const Metric& metric : metrics) row.cells.push_back(figure_text(metric, verdict));
  row.cells.push_back(ms > 0 ? fmt::format("{:.2f}×", start.summary.value().median_ms / ms) : "");
  if (const auto& used = verdict.resources) {
    row.cells.insert(row.cells.end(),
                     {std::to_string(used->registers), fmt::format("{} B", used->local_bytes),
                      fmt::format("{} B", used->shared_bytes), fmt::format("{:.0f}%", used->occupancy * 100)});
  }
  return row;
}

Table comparison(const Verdict& winner, const Verdict& start, const std::vector<Metric>& metrics) {
  Table table{.columns = {{""}}};
  std::vector<std::string> differing;
  for (const auto& [name, value] : winner.dims) {
    if (start.dims.contains(name) && start.dims.at(name) != value)
      table.columns.push_back({differing.emplace_back(name), Align::kRight});
  }
  for (const Metric& metric : metrics) table.columns.push_back({metric.label, Align::kRight});
  for (const char* title : {"speed-up", "registers", "spills", "shared", "occupancy"})
    table.columns.push_back({title, Align::kRight});
  table.rows = {comparison_row("start", start, start, differing, metrics),
                comparison_row("winner", winner, start, differing, metrics)};
  table.rows.back().tone = Tone::kGood;
  for (Row& row : table.rows) row.cells.resize(table.columns.size());
  return table;
}

}  // namespace

void add_start(Document& document, const Verdicts& verdicts, const Standings& standings) {
  const auto start =
      std::ranges::find_if(standings.entries, [&](const Entry& entry) { return *entry.id == verdicts.start; });
  if (standings.winner == nullptr || start == standings.entries.end()) return;
  document.blocks.emplace_back(Heading{"Against the start"});
  if (!start->timed()) {
    document.blocks.emplace_back(Paragraph{
        joined({fmt::format("The start, {}, has no time: {}", label_of(*start->dims, *start->id), start->status),
                gist_of(*start->detail)},
               ", ")});
    return;
  }
  document.blocks.emplace_back(
      comparison(*standings.winner, *start->verdict, without_counters(metrics_in({&verdicts}))));
  if (start->verdict == standings.winner) document.blocks.emplace_back(Paragraph{"The start is the winner."});
  if (start->tie) document.blocks.emplace_back(Paragraph{"The start cannot be told from the winner."});
}

}  // namespace ptxtune::report
