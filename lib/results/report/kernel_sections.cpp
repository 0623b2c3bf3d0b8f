#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "report/figures.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

/// By problem.
using Choice = std::vector<std::optional<std::string>>;

Choice choice_of(const Survey& survey) {
  Choice chosen;
  for (const SweptProblem& one : survey.results.sweep.problems) chosen.push_back(one.chosen);
  return chosen;
}

/// The problem that a table serves worst.
struct WorstLoss {
  double loss = 0;
  std::string where;
};

WorstLoss worst_of(const Survey& survey, const Choice& chosen) {
  WorstLoss worst;
  for (std::size_t p = 0; p < chosen.size(); ++p) {
    const auto found = survey.losses[p].find(chosen[p].value_or(""));
    if (found != survey.losses[p].end() && found->second > worst.loss)
      worst = {found->second, config_text(survey.swept[p])};
  }
  return worst;
}

Row problem_row(const Survey& survey, std::size_t p) {
  const SweptProblem& problem = survey.results.sweep.problems[p];
  const Verdicts& run = survey.results.runs[p];
  Row row;
  for (const auto& constant : survey.swept[p]) row.cells.push_back(to_string(constant.second));
  const Verdict* member = find_verdict(run, problem.chosen.value_or(""));
  if (member != nullptr && survey.losses[p].contains(member->id)) {
    row.cells.push_back(survey.member_name(member->id));
    for (const Metric& metric : without_counters(survey.metrics)) row.cells.push_back(figure_text(metric, *member));
    row.cells.push_back(member->id == run.best ? "best" : change_text(1 + survey.losses[p].at(member->id)));
    const double own = score(*member, run.objective).value().value;
    const Verdict* start = find_verdict(run, run.start.value_or(""));
    const auto at_start = start != nullptr ? score(*start, run.objective) : std::nullopt;
    row.cells.push_back(at_start && own > 0 ? fmt::format("{:.2f}x", at_start->value / own) : "");
  } else {
    row.cells.emplace_back("none");
    row.cells.resize(row.cells.size() + without_counters(survey.metrics).size() + 2);
    row.tone = Tone::kBad;
  }
  row.cells.insert(row.cells.end(), {std::to_string(survey.standings[p].entries.size()), problem.verdicts});
  return row;
}

void add_problems(Document& document, const Survey& survey) {
  Table table;
  for (const auto& constant : survey.swept.front()) table.columns.push_back({constant.first, Align::kRight});
  table.columns.push_back({"kernel"});
  for (const Metric& metric : without_counters(survey.metrics)) table.columns.push_back({metric.label, Align::kRight});
  for (const char* title : {"loss", "vs start", "tried"}) table.columns.push_back({title, Align::kRight});
  table.columns.push_back({"verdicts"});
  for (std::size_t p = 0; p < survey.swept.size(); ++p) table.rows.push_back(problem_row(survey, p));
  document.blocks.emplace_back(Heading{"Problems"});
  document.blocks.emplace_back(std::move(table));
}

void add_members(Document& document, const Survey& survey) {
  const Choice chosen = choice_of(survey);
  Table table{.columns = {{"kernel"}, {"configuration"}, {"id"}, {"problems", Align::kRight}}};
  for (const std::string& id : survey.members) {
    const Verdicts& run = survey.results.runs[std::ranges::find(chosen, std::optional(id)) - chosen.begin()];
    table.rows.push_back({{survey.member_name(id), config_text(find_verdict(run, id)->dims), id,
                           std::to_string(std::ranges::count(chosen, std::optional(id)))}});
  }
  document.blocks.emplace_back(Heading{"Kernels"});
  document.blocks.emplace_back(std::move(table));
  if (const auto most = survey.results.sweep.selection.max_kernels; most && survey.members.size() > *most) {
    document.blocks.emplace_back(
        Paragraph{fmt::format("No {} tried so far can serve every problem, so the table has {}.",
                              counted(*most, "kernel"), survey.members.size()),
                  Tone::kWarning});
  }
}

/// A number of kernels that cannot serve every problem has no row.
void add_curve(Document& document, const Survey& survey, std::size_t top) {
  const Sweep& sweep = survey.results.sweep;
  std::vector<double> weights;
  weights.reserve(sweep.problems.size());
  for (const SweptProblem& one : sweep.problems) weights.push_back(one.weight);
  Table table{.columns = {{"kernels", Align::kRight}, {"worst loss", Align::kRight}, {"at"}}};
  for (std::uint32_t count = 1; count <= weights.size() && (top == 0 || table.rows.size() < top); ++count) {
    const Choice chosen = choose_kernels(survey.losses, weights, {.max_kernels = count});
    std::set<std::optional<std::string>> used(chosen.begin(), chosen.end());
    used.erase(std::nullopt);
    if (used.empty()) return;
    if (used.size() > count) continue;
    const WorstLoss worst = worst_of(survey, chosen);
    table.rows.push_back({{std::to_string(count), change_text(1 + worst.loss), worst.where},
                          count == survey.members.size() ? Tone::kGood : Tone::kPlain});
    if (worst.loss == 0) break;
  }
  document.blocks.emplace_back(Heading{"Loss against the number of kernels"});
  document.blocks.emplace_back(std::move(table));
  if (sweep.search && sweep.search->strategy == "model")
    document.blocks.emplace_back(
        Paragraph{"A kernel counts only where it was tried. Tune again with another --max-kernels to fill the gaps "
                  "for that number."});
}

}  // namespace

Facts table_facts(const Survey& survey) {
  const Choice chosen = choice_of(survey);
  const auto unserved = static_cast<std::size_t>(std::ranges::count(chosen, std::optional<std::string>()));
  Facts facts;
  if (unserved < chosen.size()) {
    const WorstLoss worst = worst_of(survey, chosen);
    facts = {{"Table",
              fmt::format("{} for {}", counted(survey.members.size(), "kernel"),
                          counted(chosen.size() - unserved, "problem")),
              Tone::kGood},
             {"Worst loss", worst.loss > 0 ? fmt::format("{} at {}", change_text(1 + worst.loss), worst.where)
                                           : "none; each problem has its winner"}};
  }
  if (unserved > 0) {
    facts.push_back({"No winner",
                     fmt::format("at {}; report on its verdict file to see why", counted(unserved, "problem")),
                     Tone::kBad});
  }
  return facts;
}

void add_kernels(Document& document, const Survey& survey, std::size_t top) {
  add_problems(document, survey);
  if (!survey.members.empty()) add_members(document, survey);
  add_curve(document, survey, top);
}

}  // namespace ptxtune::report
