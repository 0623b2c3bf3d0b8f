#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "report/effects.hpp"
#include "report/figures.hpp"
#include "report/frontier.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

std::uint32_t spills_of(const Entry& entry) { return entry.verdict->resources.value_or(Resources{}).local_bytes; }

Row ranking_row(const Entry& entry, const Standings& standings, const std::vector<std::string>& dimensions,
                bool with_spills) {
  Row row{.cells = {std::to_string(entry.rank)},
          .tone = entry.verdict == standings.winner ? Tone::kGood : Tone::kPlain};
  if (dimensions.empty()) row.cells.push_back(*entry.id);
  for (const std::string& name : dimensions) {
    const auto value = entry.dims->find(name);
    row.cells.push_back(value == entry.dims->end() ? "" : to_string(value->second));
  }
  const std::string interval = interval_text(standings.objective, *entry.verdict);
  row.cells.insert(row.cells.end(),
                   {figure_text(standings.objective, entry.value()), interval.empty() ? "one sample" : interval,
                    entry.rank > 1 ? change_text(entry.value() / standings.entries[0].value()) : ""});
  for (const Metric& metric : standings.others) row.cells.push_back(figure_text(metric, *entry.verdict));
  if (with_spills) row.cells.push_back(spills_of(entry) > 0 ? fmt::format("{} B", spills_of(entry)) : "");
  row.cells.push_back(marks_of(entry, standings));
  return row;
}

Table ranking_table(const Standings& standings, const std::vector<const Entry*>& shown) {
  std::vector<std::string> varying;
  Table table{.columns = {{"#", Align::kRight}}};
  for (const Dimension& dimension : standings.dimensions) {
    if (dimension.values.size() < 2) continue;
    varying.push_back(dimension.name);
    table.columns.push_back({dimension.name, Align::kRight});
  }
  if (varying.empty()) table.columns.push_back({"ID"});
  table.columns.insert(table.columns.end(), {{estimate_title(standings.objective), Align::kRight},
                                             {"95% interval", Align::kRight},
                                             {"vs first", Align::kRight}});
  for (const Metric& metric : standings.others) table.columns.push_back({metric.label, Align::kRight});
  const bool with_spills = std::ranges::any_of(shown, [](const Entry* entry) { return spills_of(*entry) > 0; });
  if (with_spills) table.columns.push_back({"spills", Align::kRight});
  table.columns.push_back({""});
  for (const Entry* entry : shown) table.rows.push_back(ranking_row(*entry, standings, varying, with_spills));
  return table;
}

/// The bar is full for the costliest dimension, or for twice the time where none costs that.
std::string cost_bar(double cost, double largest) {
  constexpr int kWidth = 12;
  constexpr double kNoticeable = 1.02;
  const auto filled =
      std::max(std::lround(kWidth * std::log(cost) / std::log(std::max(largest, 2.0))), cost > kNoticeable ? 1L : 0L);
  std::string bar;
  for (int cell = 0; cell < kWidth; ++cell) bar += cell < filled ? "█" : "░";
  return fmt::format("{} {}", bar, change_text(cost));
}

/// Failures whose messages differ only in their numbers have one cause.
std::string cause_of(const Entry& entry) {
  std::string cause = fmt::format("{} ", entry.status);
  bool in_number = false;
  char previous = ' ';
  for (const char c : gist_of(*entry.detail)) {
    const bool digit = c >= '0' && c <= '9';
    const bool in_name =
        previous == '_' || (previous >= 'A' && previous <= 'Z') || (previous >= 'a' && previous <= 'z');
    const bool continues = in_number && std::string_view("0123456789abcdefx.,+-").find(c) != std::string_view::npos;
    in_number = continues || ((digit || c == '-') && !in_name);
    if (!continues) cause += in_number ? '0' : c;
    previous = c;
  }
  return cause;
}

}  // namespace

void add_ranking(Document& document, const Standings& standings, std::size_t top) {
  if (standings.ranked < 2) return;
  std::vector<const Entry*> shown(rows_shown(standings.ranked, top));
  for (std::size_t at = 0; at < shown.size(); ++at) shown[at] = &standings.entries[at];
  Table table = ranking_table(standings, shown);
  table.rows_left_out = standings.ranked - shown.size();
  document.blocks.emplace_back(Heading{"Ranking"});
  document.blocks.emplace_back(std::move(table));
}

void add_frontier(Document& document, const Standings& standings) {
  const std::vector<const Entry*> frontier = frontier_of(standings);
  if (frontier.empty() || standings.ranked < 2) return;
  document.blocks.emplace_back(Heading{"Unbeaten in both time and energy"});
  document.blocks.emplace_back(ranking_table(standings, frontier));
}

void add_effects(Document& document, const Standings& standings) {
  Table table{.columns = {{"dimension"}, {"cost of a bad value"}, {"best"}, {"second best"}, {"worst"}}};
  const std::vector<Effect> effects = effects_of(standings);
  for (const Effect& effect : effects) {
    const auto cost = [&](const ValueBest& other) {
      return fmt::format("{} ({})", to_string(other.value), change_text(other.best / effect.values[0].best));
    };
    table.rows.push_back(
        {{effect.dimension, cost_bar(effect.cost(), effects.front().cost()), to_string(effect.values[0].value),
          cost(effect.values[1]), effect.values.size() > 2 ? cost(effect.values.back()) : ""}});
  }
  if (table.rows.empty()) return;
  document.blocks.emplace_back(Heading{"Which dimensions matter"});
  document.blocks.emplace_back(std::move(table));
}

void add_failures(Document& document, const Survey& survey, std::size_t top) {
  struct Group {
    const Entry* first;
    std::size_t problem;  ///< Of the first.
    std::size_t count;
  };
  std::vector<Group> groups;
  std::unordered_map<std::string, std::size_t> group_of;
  for (std::size_t p = 0; p < survey.standings.size(); ++p) {
    for (const Entry& entry : survey.standings[p].entries) {
      if (!entry.failed()) continue;
      const auto [found, added] = group_of.try_emplace(cause_of(entry), groups.size());
      if (added) groups.push_back({&entry, p, 0});
      ++groups[found->second].count;
    }
  }
  if (groups.empty()) return;
  std::stable_sort(groups.begin(), groups.end(), [](const Group& a, const Group& b) { return a.count > b.count; });
  Table table{.columns = {{"count", Align::kRight}, {"status"}, {"first"}, {"cause"}}};
  const std::size_t shown = rows_shown(groups.size(), top);
  for (std::size_t at = 0; at < shown; ++at) {
    const Entry& first = *groups[at].first;
    table.rows.push_back(
        {{std::to_string(groups[at].count), std::string(first.status),
          joined({label_of(*first.dims, *first.id), config_text(survey.swept[groups[at].problem])}, " at "),
          gist_of(*first.detail)}});
  }
  table.rows_left_out = groups.size() - shown;
  document.blocks.emplace_back(Heading{"Failures"});
  document.blocks.emplace_back(std::move(table));
}

}  // namespace ptxtune::report
