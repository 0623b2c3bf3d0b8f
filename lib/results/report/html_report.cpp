#include "report/html_report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <string_view>

#include "base/version.hpp"
#include "input/json_object.hpp"
#include "report/cautions.hpp"
#include "report/effects.hpp"
#include "report/escape.hpp"
#include "report/sections.hpp"
#include "report/sweep_report.hpp"

namespace ptxtune::report {
namespace {

#include "kChartLibrary.inc"
#include "kChartLicence.inc"
#include "kPageLayout.inc"
#include "kPageScript.inc"
#include "kPageStyle.inc"

constexpr std::string_view kPageHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<meta name="generator" content="ptxtune {version}">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<h1>{title}</h1>
)";

constexpr std::string_view kPageFrame = R"({head}<main>
<section id="overview">
{overview}</section>
<section id="effects">{effects}</section>
<section class="wide">{start}</section>
{layout}<section id="failures" class="wide">{failures}</section>
</main>
<script type="application/json" id="data">{data}</script>
<script>
/*
{licence}*/
{library}
</script>
<script>
"use strict";
{script}</script>
</body>
</html>
)";

constexpr std::string_view kSweepFrame = R"({head}<main>
<section class="wide" id="sweep">
{report}</section>
<section class="wide" id="sweep-map">
<h2>Map <small>percent slower than each problem's winner; the chosen kernel has a frame, and an empty cell was not tried</small></h2>
{map}
</section>
</main>
</body>
</html>
)";

std::string page_head(const std::string& title) {
  return fmt::format(fmt::runtime(kPageHead), fmt::arg("version", version()), fmt::arg("title", markup_text(title)),
                     fmt::arg("style", kPageStyle));
}

/// To the picosecond, which keeps the page small.
double page_time(double ms) { return std::round(ms * 1e9) / 1e9; }

Json page_rate(const std::optional<double>& rate) { return rate ? Json(std::round(*rate * 100) / 100) : Json(); }

/// Where each value stands in its dimension.
using ValuePlaces = std::vector<std::map<DimValue, int>>;

ValuePlaces value_places(const Standings& standings) {
  ValuePlaces places;
  for (const Dimension& dimension : standings.dimensions) {
    auto& place_of = places.emplace_back();
    for (const DimValue& value : dimension.values) place_of.emplace(value, static_cast<int>(place_of.size()));
  }
  return places;
}

/// page/model.js describes the fields.
Json page_entry(const Entry& entry, const Verdicts& verdicts, const Standings& standings, const ValuePlaces& places) {
  constexpr std::size_t kLongestDetail = 2000;
  std::vector<int> at(places.size());
  for (std::size_t index = 0; index < at.size(); ++index) {
    const auto value = entry.dims->find(standings.dimensions[index].name);
    at[index] = value == entry.dims->end() ? -1 : places[index].at(value->second);
  }
  JsonObject object;
  object.add("id", printable(*entry.id)).add("at", at).add("status", entry.status);
  object.add_if(entry.order > 0, "order", entry.order).add_if(entry.rank > 0, "rank", entry.rank);
  object.add_if(entry.tie, "tie", true).add_unless_empty("marks", printable(marks_of(entry, standings)));
  object.add_unless_empty("detail", printable(entry.detail->substr(0, kLongestDetail), LineBreaks::kKeep));
  if (entry.timed()) {
    const stats::Summary& summary = entry.summary();
    const Rates rates = rates_of(verdicts, *entry.verdict);
    object.add("ms", page_time(summary.median_ms)).add("n", summary.n);
    object.add("lo", page_time(summary.ci95_lo_ms)).add("hi", page_time(summary.ci95_hi_ms));
    object.add_if(rates.gb_per_s.has_value(), "gb", page_rate(rates.gb_per_s));
    object.add_if(rates.gflop_per_s.has_value(), "gflop", page_rate(rates.gflop_per_s));
  }
  if (entry.verdict != nullptr && entry.verdict->resources) {
    const Resources& used = *entry.verdict->resources;
    object.add("registers", used.registers).add("shared", used.shared_bytes).add("spills", used.local_bytes);
    object.add("occupancy", std::lround(used.occupancy * 100));
  }
  return object.take();
}

Json page_dimension(const Dimension& dimension) {
  const Json values = json_list(dimension.values, [](const DimValue& value) { return printable(to_string(value)); });
  return JsonObject().add("name", printable(dimension.name)).add("values", values).take();
}

std::string page_data(const Verdicts& verdicts, const Standings& standings) {
  const ValuePlaces places = value_places(standings);
  const auto entry_json = [&](const Entry& entry) { return page_entry(entry, verdicts, standings, places); };
  const auto effect_name = [](const Effect& effect) { return printable(effect.dimension); };
  const Json data = JsonObject()
                        .add("hasWinner", standings.winner != nullptr)
                        .add("dimensions", json_list(standings.dimensions, page_dimension))
                        .add("byEffect", json_list(effects_of(standings), effect_name))
                        .add("entries", json_list(standings.entries, entry_json))
                        .take();
  std::string text;  // With no "<", no value can end the script element.
  for (const char c : data.dump()) text += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return text;
}

}  // namespace

std::string html_report(const Verdicts& verdicts) {
  constexpr std::size_t kMostCauses = 50;
  const Standings standings = standings_of(verdicts);
  Document overview;
  Document effects;
  Document start;
  Document failures;
  add_overview(overview, verdicts, standings);
  add_start(start, verdicts, standings);
  add_effects(effects, standings);
  add_failures(failures, standings, kMostCauses);
  return fmt::format(fmt::runtime(kPageFrame), fmt::arg("head", page_head(run_title(verdicts))),
                     fmt::arg("overview", as_html(overview)), fmt::arg("effects", as_html(effects)),
                     fmt::arg("start", as_html(start)), fmt::arg("layout", kPageLayout),
                     fmt::arg("failures", as_html(failures)), fmt::arg("data", page_data(verdicts, standings)),
                     fmt::arg("licence", kChartLicence), fmt::arg("library", kChartLibrary),
                     fmt::arg("script", kPageScript));
}

std::string html_report(const SweepResults& results) {
  constexpr std::size_t kMostKernels = 32;
  const Document document = sweep_document(results, kMostKernels);
  return fmt::format(fmt::runtime(kSweepFrame), fmt::arg("head", page_head(document.title)),
                     fmt::arg("report", as_html(document)), fmt::arg("map", sweep_map(results)));
}

}  // namespace ptxtune::report
