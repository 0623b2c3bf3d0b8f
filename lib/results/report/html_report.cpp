#include "report/html_report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <map>
#include <string_view>
#include <utility>

#include "base/version.hpp"
#include "input/json_object.hpp"
#include "report/bounds.hpp"
#include "report/contents.hpp"
#include "report/effects.hpp"
#include "report/escape.hpp"
#include "report/figures.hpp"
#include "report/frontier.hpp"
#include "report/sections.hpp"

namespace ptxtune::report {
namespace {

#include "kChartLibrary.inc"
#include "kChartLicence.inc"
#include "kPageLayout.inc"
#include "kPageScript.inc"
#include "kPageStyle.inc"

constexpr std::string_view kPageFrame = R"(<!DOCTYPE html>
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
<main>
<section id="overview">
{overview}</section>
<section id="effects">{effects}</section>
<section class="wide">{start}</section>
<section id="kernels" class="wide">{kernels}</section>
{charts}<section id="failures" class="wide">{failures}</section>
</main>
{scripts}</body>
</html>
)";

constexpr std::string_view kScriptsFrame = R"(<script type="application/json" id="data">{data}</script>
<script>
/*
{licence}*/
{library}
</script>
<script>
"use strict";
{script}</script>
)";

constexpr std::string_view kMapFrame = R"(<section id="loss-map" class="wide">
<h2>Map <small>percent above each problem's winner; the chosen kernel has a frame, and an empty cell was not tried</small></h2>
{}
</section>
)";

/// To eight digits, which keeps the page small.
double page_figure(double value) { return std::strtod(fmt::format("{:.8g}", value).c_str(), nullptr); }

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
  if (const auto& figure = entry.figure) {
    object.add("value", page_figure(figure->value));
    object.add("lo", page_figure(figure->lo)).add("hi", page_figure(figure->hi));
  }
  if (entry.timed()) {
    const Rates rates = rates_of(verdicts, *entry.verdict);
    object.add("n", entry.verdict->summary->n).add_list("others", standings.others, [&](const Metric& metric) {
      const auto estimate = metric_of(*entry.verdict, metric.name);
      return estimate ? Json(page_figure(estimate->value)) : Json();
    });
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

Json page_metric(const Metric& metric) {
  JsonObject object;
  object.add("label", printable(metric.label)).add("title", printable(estimate_title(metric)));
  return object.add("unit", metric.unit).take();
}

Json page_roofline(const std::optional<Roofline>& roofline) {
  if (!roofline) return {};
  JsonObject object;
  object.add("gb", page_figure(roofline->gb_per_s)).add("gflop", page_figure(roofline->gflop_per_s));
  object.add_list("points", roofline->points, [](const Roofline::Point& point) {
    JsonObject one;
    one.add("name", point.name).add("x", page_figure(point.flops_per_byte));
    return one.add("y", page_figure(point.gflop_per_s)).take();
  });
  return object.take();
}

std::string page_data(const Verdicts& verdicts, const Standings& standings) {
  const ValuePlaces places = value_places(standings);
  const auto entry_json = [&](const Entry& entry) { return page_entry(entry, verdicts, standings, places); };
  const auto effect_name = [](const Effect& effect) { return printable(effect.dimension); };
  const Json data = JsonObject()
                        .add("hasWinner", standings.winner != nullptr)
                        .add("objective", page_metric(standings.objective))
                        .add("others", json_list(standings.others, page_metric))
                        .add("dimensions", json_list(standings.dimensions, page_dimension))
                        .add("byEffect", json_list(effects_of(standings), effect_name))
                        .add("roofline", page_roofline(roofline_of(verdicts, standings)))
                        .add("frontier", json_list(frontier_of(standings), [](const Entry* one) { return one->rank; }))
                        .add("entries", json_list(standings.entries, entry_json))
                        .take();
  std::string text;  // With no "<", no value can end the script element.
  for (const char c : data.dump()) text += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return text;
}

std::string page_scripts(const Survey& survey, std::size_t problem) {
  return fmt::format(
      fmt::runtime(kScriptsFrame), fmt::arg("data", page_data(survey.results.runs[problem], survey.standings[problem])),
      fmt::arg("licence", kChartLicence), fmt::arg("library", kChartLibrary), fmt::arg("script", kPageScript));
}

}  // namespace

std::string html_report(const Results& results) {
  constexpr std::size_t kMostRows = 50;
  const Survey survey(results);
  const Contents contents = contents_of(survey, kMostRows);
  const auto [charts, scripts] = contents.close_up
                                     ? std::pair(std::string(kPageLayout), page_scripts(survey, *contents.close_up))
                                     : std::pair(fmt::format(fmt::runtime(kMapFrame), loss_map(survey)), std::string());
  return fmt::format(fmt::runtime(kPageFrame), fmt::arg("version", version()),
                     fmt::arg("title", markup_text(contents.title)), fmt::arg("style", kPageStyle),
                     fmt::arg("overview", as_html(contents.overview)), fmt::arg("effects", as_html(contents.effects)),
                     fmt::arg("start", as_html(contents.start)), fmt::arg("kernels", as_html(contents.kernels)),
                     fmt::arg("charts", charts), fmt::arg("failures", as_html(contents.failures)),
                     fmt::arg("scripts", scripts));
}

}  // namespace ptxtune::report
