#include "report/csv_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "formats/serialize.hpp"
#include "report/escape.hpp"
#include "report/survey.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

using CsvCell = std::function<std::string(const Entry&)>;

struct CsvColumn {
  std::string name;
  CsvCell cell;  ///< Already escaped.
};

template <typename Value>
std::string csv_figure(const Value& value) {
  return fmt::format("{}", value);
}

template <typename Value>
std::string csv_figure(const std::optional<Value>& value) {
  return value ? fmt::format("{:.6g}", *value) : "";
}

/// A column that is empty for an entry without a time.
template <typename Cell>
CsvCell when_timed(Cell cell) {
  return [cell](const Entry& entry) { return entry.timed() ? csv_figure(cell(*entry.verdict)) : ""; };
}

template <typename Field>
CsvCell summary_cell(Field stats::Summary::*field) {
  return when_timed([field](const Verdict& verdict) { return (*verdict.summary).*field; });
}

template <typename Field>
CsvCell resource_cell(Field Resources::*field) {
  return [field](const Entry& entry) {
    return entry.verdict != nullptr && entry.verdict->resources ? csv_figure((*entry.verdict->resources).*field) : "";
  };
}

std::vector<CsvColumn> fixed_columns(const Verdicts& verdicts, const Standings& standings) {
  using stats::Summary;
  const auto rate = [&](std::optional<double> Rates::*field) {
    return when_timed([&verdicts, field](const Verdict& verdict) { return rates_of(verdicts, verdict).*field; });
  };
  return {
      {"id", [](const Entry& e) { return csv_text(*e.id); }},
      {"config", [](const Entry& e) { return csv_text(config_text(*e.dims)); }},
      {"status", [](const Entry& e) { return std::string(e.status); }},
      {"rank", [](const Entry& e) { return e.rank > 0 ? csv_figure(e.rank) : ""; }},
      {"best", [&](const Entry& e) { return csv_figure(e.timed() && e.verdict == standings.winner); }},
      {"tie", [](const Entry& e) { return csv_figure(e.tie); }},
      {"median_ms", summary_cell(&Summary::median_ms)},
      {"ci95_lo_ms", summary_cell(&Summary::ci95_lo_ms)},
      {"ci95_hi_ms", summary_cell(&Summary::ci95_hi_ms)},
      {"min_ms", summary_cell(&Summary::min_ms)},
      {"max_ms", summary_cell(&Summary::max_ms)},
      {"mean_ms", summary_cell(&Summary::mean_ms)},
      {"n", summary_cell(&Summary::n)},
      {"stop_reason", when_timed([](const Verdict& v) { return name_of(v.stop_reason); })},
      {"gb_per_s", rate(&Rates::gb_per_s)},
      {"gflop_per_s", rate(&Rates::gflop_per_s)},
      {"bandwidth_share", rate(&Rates::share_of_bandwidth)},
      {"registers", resource_cell(&Resources::registers)},
      {"shared_bytes", resource_cell(&Resources::shared_bytes)},
      {"local_bytes", resource_cell(&Resources::local_bytes)},
      {"occupancy", resource_cell(&Resources::occupancy)},
      {"checked", [](const Entry& e) { return csv_figure(e.verdict != nullptr && e.verdict->checked); }},
      {"replayed", [&](const Entry& /*e*/) { return csv_figure(verdicts.replayed); }},
      {"unsafe_candidate", [](const Entry& e) { return csv_figure(e.unsafe()); }},
      {"flags", when_timed([](const Verdict& v) { return csv_text(joined(v.flags, " ")); })},
      {"detail", [](const Entry& e) { return csv_text(*e.detail); }},
  };
}

std::string value_cell(const Config& values, const std::string& name) {
  const auto found = values.find(name);
  if (found == values.end()) return "";
  const auto* text = std::get_if<std::string>(&found->second);
  return text != nullptr ? csv_text(*text) : to_string(found->second);
}

/// `name`, or that with `prefix` before it where a column has it already.
std::string free_name(const std::vector<CsvColumn>& columns, std::string name, std::string_view prefix) {
  while (std::ranges::find(columns, name, &CsvColumn::name) != columns.end()) name.insert(0, prefix);
  return name;
}

std::vector<CsvColumn> problem_columns(const Survey& survey, std::size_t p, const std::vector<Dimension>& dimensions) {
  std::vector<CsvColumn> columns = fixed_columns(survey.results.runs[p], survey.standings[p]);
  const std::optional<std::string>& chosen = survey.results.sweep.problems[p].chosen;
  columns.push_back({"chosen", [&](const Entry& entry) { return csv_figure(*entry.id == chosen); }});
  for (const Metric& metric : survey.metrics) {
    CsvColumn column{free_name(columns, metric.name, "metrics."), when_timed([&](const Verdict& verdict) {
                       const auto estimate = metric_of(verdict, metric.name);
                       return estimate ? csv_figure(estimate->value) : "";
                     })};
    columns.insert(columns.end() - 1, std::move(column));
  }
  std::ptrdiff_t next = 2;  // After `id` and `config`.
  for (const Dimension& dimension : dimensions) {
    CsvColumn column{free_name(columns, dimension.name, "dims."),
                     [&](const Entry& entry) { return value_cell(*entry.dims, dimension.name); }};
    columns.insert(columns.begin() + next++, std::move(column));
  }
  next = 0;
  const ProblemValues& swept = survey.swept[p];
  for (const auto& constant : swept) {
    CsvColumn column{free_name(columns, constant.first, "problem."),
                     [&](const Entry& /*entry*/) { return value_cell(swept, constant.first); }};
    columns.insert(columns.begin() + next++, std::move(column));
  }
  return columns;
}

std::string csv_header(const std::vector<CsvColumn>& columns) {
  std::string csv;
  for (const CsvColumn& column : columns) csv += csv_text(column.name) + (&column == &columns.back() ? '\n' : ',');
  return csv;
}

std::string csv_rows(const std::vector<CsvColumn>& columns, const Standings& standings) {
  std::string csv;
  for (const Entry& entry : standings.entries) {
    for (const CsvColumn& column : columns) csv += column.cell(entry) + (&column == &columns.back() ? '\n' : ',');
  }
  return csv;
}

}  // namespace

std::string csv_report(const Results& results) {
  const Survey survey(results);
  std::vector<Dimension> dimensions;
  for (const Standings& standings : survey.standings) {
    if (dimensions.empty()) dimensions = standings.dimensions;
  }
  std::string csv = csv_header(problem_columns(survey, 0, dimensions));
  for (std::size_t p = 0; p < results.runs.size(); ++p)
    csv += csv_rows(problem_columns(survey, p, dimensions), survey.standings[p]);
  return csv;
}

}  // namespace ptxtune::report
