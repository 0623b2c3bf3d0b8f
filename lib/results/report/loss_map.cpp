#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "formats/serialize.hpp"
#include "report/escape.hpp"
#include "report/figures.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

struct MapRow {
  std::string id;
  std::string label;
  std::size_t member = 0;  ///< Its place in the table of kernels; past the end for any other.
  double least_loss = stats::kCannotServe;
  std::size_t best_at = 0;
};

/// Members first. The others follow the problem where they do best, so that the bright cells form a band.
std::vector<MapRow> map_rows(const Survey& survey) {
  constexpr std::size_t kMostOthers = 60;
  const std::vector<std::string>& members = survey.members;
  const std::vector<LossById>& losses = survey.losses;
  std::map<std::string, MapRow> by_id;
  for (std::size_t p = 0; p < losses.size(); ++p) {
    for (const Verdict& verdict : survey.results.runs[p].candidates) {
      const auto loss = losses[p].find(verdict.id);
      if (loss == losses[p].end() || loss->second >= by_id[verdict.id].least_loss) continue;
      const auto member = static_cast<std::size_t>(std::ranges::find(members, verdict.id) - members.begin());
      by_id[verdict.id] = {verdict.id,
                           joined({survey.member_name(verdict.id), label_of(verdict.dims, verdict.id)}, ": "), member,
                           loss->second, p};
    }
  }
  std::vector<MapRow> rows;
  rows.reserve(by_id.size());
  for (auto& entry : by_id) rows.push_back(std::move(entry.second));
  std::ranges::stable_sort(rows, {}, [](const MapRow& row) { return std::tuple(row.member, row.least_loss); });
  rows.resize(std::min(rows.size(), members.size() + kMostOthers));
  std::ranges::stable_sort(rows, {}, [](const MapRow& row) { return std::tuple(row.member, row.best_at); });
  return rows;
}

std::string map_cell(const Verdict* verdict, const LossById& losses, const Metric& objective, bool chosen) {
  if (verdict == nullptr || verdict->status == Status::kNotRun) return "<td></td>";
  const auto found = losses.find(verdict->id);
  if (found == losses.end()) return fmt::format(R"(<td class="bad" title="{}">×</td>)", name_of(verdict->status));
  constexpr double kHalfShadeLoss = 0.1;
  return fmt::format(R"html(<td{} title="{}" style="background: rgba(63, 182, 139, {:.2f})">{:.0f}</td>)html",
                     chosen ? R"( class="chosen")" : "", markup_text(figure_text(objective, *verdict)),
                     kHalfShadeLoss / (kHalfShadeLoss + found->second), 100 * found->second);
}

}  // namespace

std::string loss_map(const Survey& survey) {
  const Results& results = survey.results;
  std::string html = "<table><thead><tr><th>configuration</th>";
  for (const ProblemValues& swept : survey.swept) html += fmt::format("<th>{}</th>", markup_text(config_text(swept)));
  html += "</tr></thead><tbody>\n";
  for (const MapRow& row : map_rows(survey)) {
    html += fmt::format("<tr><th>{}</th>", markup_text(row.label));
    for (std::size_t p = 0; p < results.runs.size(); ++p)
      html += map_cell(find_verdict(results.runs[p], row.id), survey.losses[p], survey.standings[p].objective,
                       results.sweep.problems[p].chosen == row.id);
    html += "</tr>\n";
  }
  return html + "</tbody></table>";
}

}  // namespace ptxtune::report
