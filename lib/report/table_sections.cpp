#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "report/effects.hpp"
#include "report/failure_patterns.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

Row ranking_row(const Entry& entry, const Standings& standings, const std::vector<std::string>& dimensions) {
  const stats::Summary& summary = entry.summary();
  Row row{.cells = {std::to_string(entry.rank)},
          .tone = entry.verdict == standings.winner ? Tone::kGood : Tone::kPlain};
  if (dimensions.empty()) row.cells.push_back(*entry.id);
  for (const std::string& name : dimensions) {
    const auto value = entry.dims->find(name);
    row.cells.push_back(value == entry.dims->end() ? "" : to_string(value->second));
  }
  row.cells.insert(row.cells.end(),
                   {time_text(summary.median_ms),
                    summary.n > 1 ? interval_text(summary.ci95_lo_ms, summary.ci95_hi_ms) : "one sample",
                    entry.rank > 1 ? change_text(summary.median_ms / standings.entries[0].summary().median_ms) : "",
                    marks_of(entry, standings)});
  return row;
}

std::string share_bar(double share) {
  constexpr int kWidth = 12;
  std::string bar;
  for (int cell = 0; cell < kWidth; ++cell) bar += cell < std::lround(share * kWidth) ? "█" : "░";
  return fmt::format("{} {:3.0f}%", bar, share * 100);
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
  std::vector<std::string> varying;
  Table table{.columns = {{"#", Align::kRight}}};
  for (const Dimension& dimension : standings.dimensions) {
    if (dimension.values.size() < 2) continue;
    varying.push_back(dimension.name);
    table.columns.push_back({dimension.name, Align::kRight});
  }
  if (varying.empty()) table.columns.push_back({"ID"});
  table.columns.insert(table.columns.end(),
                       {{"median", Align::kRight}, {"95% interval", Align::kRight}, {"vs first", Align::kRight}, {""}});
  const std::size_t shown = rows_shown(standings.ranked, top);
  for (std::size_t at = 0; at < shown; ++at)
    table.rows.push_back(ranking_row(standings.entries[at], standings, varying));
  table.rows_left_out = standings.ranked - shown;
  document.blocks.emplace_back(Heading{"Ranking"});
  document.blocks.emplace_back(std::move(table));
}

void add_effects(Document& document, const Standings& standings) {
  Table table{.columns = {{"dimension"}, {"share of variance"}, {"best"}, {"second best"}, {"worst"}}};
  for (const Effect& effect : effects_of(standings)) {
    const auto cost = [&](const ValueBest& other) {
      return fmt::format("{} ({})", to_string(other.value), change_text(other.best_ms / effect.values[0].best_ms));
    };
    table.rows.push_back({{effect.dimension, share_bar(effect.share), to_string(effect.values[0].value),
                           cost(effect.values[1]), effect.values.size() > 2 ? cost(effect.values.back()) : ""}});
  }
  if (table.rows.empty()) return;
  document.blocks.emplace_back(Heading{"Which dimensions matter"});
  document.blocks.emplace_back(std::move(table));
}

void add_failures(Document& document, const Standings& standings, std::size_t top) {
  struct Group {
    const Entry* first;
    std::size_t count;
  };
  std::vector<Group> groups;
  std::unordered_map<std::string, std::size_t> group_of;
  for (const Entry& entry : standings.entries) {
    if (!entry.failed()) continue;
    const auto [found, added] = group_of.try_emplace(cause_of(entry), groups.size());
    if (added) groups.push_back({&entry, 0});
    ++groups[found->second].count;
  }
  if (groups.empty()) return;
  std::stable_sort(groups.begin(), groups.end(), [](const Group& a, const Group& b) { return a.count > b.count; });
  Table table{.columns = {{"count", Align::kRight}, {"status"}, {"first"}, {"cause"}}};
  const std::size_t shown = rows_shown(groups.size(), top);
  for (std::size_t at = 0; at < shown; ++at) {
    const Entry& first = *groups[at].first;
    table.rows.push_back({{std::to_string(groups[at].count), std::string(first.status),
                           label_of(*first.dims, *first.id), gist_of(*first.detail)}});
  }
  table.rows_left_out = groups.size() - shown;
  document.blocks.emplace_back(Heading{"Failures"});
  document.blocks.emplace_back(std::move(table));
  for (std::string& pattern : failure_patterns(standings)) document.blocks.emplace_back(Paragraph{std::move(pattern)});
}

}  // namespace ptxtune::report
