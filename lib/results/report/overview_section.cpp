#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "report/cautions.hpp"
#include "report/figures.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

std::string over_peak_text(const Verdicts& verdicts, const Standings& standings) {
  if (standings.winner == nullptr || rates_of(verdicts, *standings.winner).share_of_bandwidth.value_or(0) <= 1)
    return "";
  return verdicts.settings.cache == CacheMode::kWarm
             ? "Faster than memory: the data sits in L2 from one run to the next. If it will not in your program, "
               "measure with --cache cold."
             : "Faster than memory, though the cache is cold: what is written may still sit in L2, or [work] counts "
               "bytes that are not moved.";
}

std::string tried_text(const Survey& survey) {
  std::unordered_set<std::string_view> configurations;
  std::vector<const Entry*> tries;
  for (const Standings& standings : survey.standings) {
    for (const Entry& entry : standings.entries) configurations.insert(*tries.emplace_back(&entry)->id);
  }
  const auto part = [&](std::string_view name, const auto& applies) {
    const auto count = std::ranges::count_if(tries, applies);
    return count > 0 ? fmt::format("{} {}", count, name) : "";
  };
  const auto worked = [](const Entry* entry) { return !entry->failed() && !entry->not_run(); };
  const std::string parts =
      joined({part("ok", [&](const Entry* entry) { return worked(entry) && !entry->unsafe(); }),
              part("unsafe", [&](const Entry* entry) { return worked(entry) && entry->unsafe(); }),
              part("failed", &Entry::failed), part("not run", &Entry::not_run)},
             ", ");
  std::string text = counted(configurations.size(), "configuration");
  if (const auto& search = survey.results.sweep.search; search && search->strategy != "exhaustive")
    text += fmt::format(" by {} search (seed {})", search->strategy, search->seed);
  if (tries.size() > configurations.size()) text += " in " + counted(tries.size(), "run");
  return joined({text, parts}, ": ");
}

/// Empty unless a candidate that the gate refused beat the winner.
std::string faster_unsafe_text(const Verdicts& verdicts, const Standings& standings) {
  if (standings.winner == nullptr) return "";
  const stats::Estimate& best = standings.entries.front().figure.value();
  const Entry* fastest = nullptr;
  std::size_t count = 0;
  for (const Entry& entry : standings.entries) {
    if (!entry.unsafe() || !entry.figure || entry.value() >= best.value) continue;
    ++count;
    if (fastest == nullptr || entry.value() < fastest->value()) fastest = &entry;
  }
  if (fastest == nullptr) return "";
  return fmt::format(
      "{} faster than the winner{}: {} took {} ({}{}). The barrier gate refused it, so it cannot win{}.",
      count == 1 ? "An unsafe candidate was" : fmt::format("{} unsafe candidates were", count),
      count == 1 ? "" : ". The fastest", label_of(*fastest->dims, *fastest->id),
      figure_text(standings.objective, fastest->value()), change_text(fastest->value() / best.value),
      stats::tied(fastest->figure.value(), best) ? ", within the noise" : "",
      verdicts.allow_unsafe_reason ? fmt::format(" (kept because: {})", *verdicts.allow_unsafe_reason) : "");
}

/// Each remark once. One that does not hold for every problem says where it does.
template <typename RemarksOn>
void add_remarks(Document& document, const Survey& survey, Tone tone, const RemarksOn& remarks_on) {
  struct Remark {
    std::string text;
    std::vector<std::string> places;
  };
  std::vector<Remark> remarks;
  for (std::size_t p = 0; p < survey.standings.size(); ++p) {
    for (const std::string& text : remarks_on(survey.results.runs[p], survey.standings[p])) {
      if (text.empty()) continue;
      const auto found = std::ranges::find(remarks, text, &Remark::text);
      (found != remarks.end() ? *found : remarks.emplace_back(Remark{text}))
          .places.push_back(config_text(survey.swept[p]));
    }
  }
  for (const auto& [text, places] : remarks) {
    const bool everywhere = places.size() >= survey.standings.size();
    document.blocks.emplace_back(
        Paragraph{everywhere ? text : fmt::format("At {}: {}", joined(places, "; "), text), tone});
  }
}

}  // namespace

void add_overview(Document& document, const Survey& survey, Facts leading) {
  const Standings& first = survey.standings.front();
  if (first.objective.name != kTimeMetric) leading.push_back({"Objective", "the lowest " + first.objective.label});
  leading.push_back({"Tried", tried_text(survey)});
  std::erase_if(leading, [](const Fact& fact) { return fact.text.empty(); });
  document.blocks.emplace_back(std::move(leading));
  add_remarks(document, survey, Tone::kWarning, [](const Verdicts& run, const Standings& standings) {
    std::vector<std::string> cautions = cautions_of(run);
    cautions.insert(cautions.end(), {over_peak_text(run, standings), faster_unsafe_text(run, standings)});
    return cautions;
  });
  add_remarks(document, survey, Tone::kPlain, [](const Verdicts& run, const Standings& /*standings*/) {
    std::vector<std::string> notes = run.notes;
    for (std::string& note : notes) note.insert(0, "Note: ");
    return notes;
  });
}

}  // namespace ptxtune::report
