#include <algorithm>
#include <array>
#include <utility>

#include "diff/diff_report.hpp"
#include "formats/serialize.hpp"
#include "input/json_object.hpp"
#include "report/figures.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

/// In the order of Change.
constexpr std::array<std::string_view, 7> kChangeNames = {"newly_failing", "slower", "newly_fixed",  "faster",
                                                          "inconclusive",  "same",   "still_failing"};

std::string_view change_name(Change change) { return kChangeNames.at(static_cast<std::size_t>(change)); }

std::string change_words(Change change, const Metric& objective) {
  if (objective.name != kTimeMetric && (change == Change::kSlower || change == Change::kFaster))
    return change == Change::kSlower ? "worse" : "better";
  std::string words(change_name(change));
  std::replace(words.begin(), words.end(), '_', ' ');
  return words;
}

Tone tone_of(const Comparison& comparison) {
  if (comparison.regression) return Tone::kBad;
  return comparison.change == Change::kFaster || comparison.change == Change::kNewlyFixed ? Tone::kGood : Tone::kPlain;
}

std::string outcome_text(const Entry& entry, const Metric& metric) {
  const std::string figure = entry.timed() ? figure_text(metric, *entry.verdict) : "";
  return figure.empty() ? std::string(entry.status) : figure + (entry.unsafe() ? " (unsafe)" : "");
}

/// "12.50 → 13.00" of a metric that is not judged. Empty where neither side has it.
std::string movement_text(const Comparison& one, const Metric& metric) {
  const auto side = [&](const Entry& entry) { return entry.timed() ? figure_text(metric, *entry.verdict) : ""; };
  const std::string was = side(one.before);
  const std::string now = side(one.after);
  if (was.empty() && now.empty()) return "";
  return fmt::format("{} → {}", was.empty() ? "none" : was, now.empty() ? "none" : now);
}

std::string ratio_text(const Ratio& ratio) {
  return fmt::format("{:.3f} ({:.3f} to {:.3f})", ratio.value, ratio.lo, ratio.hi);
}

std::string conclusion_of(const VerdictDiff& diff) {
  if (!diff.regression()) {
    if (!diff.undecided.empty())
      return fmt::format("Cannot judge, so measure again: {}.", joined(diff.undecided, "; "));
    const std::vector<const Comparison*> open = diff.open_questions();
    if (open.empty()) return "No regression.";
    return fmt::format("No regression. But {} that could have shown one {} inconclusive: {}.",
                       counted(open.size(), "comparison"), open.size() == 1 ? "is" : "are", open.front()->remark);
  }
  const std::size_t failing = diff.count(Change::kNewlyFailing);
  const std::size_t slower = std::count_if(diff.compared.begin(), diff.compared.end(), [](const Comparison& one) {
    return one.regression && one.change == Change::kSlower;
  });
  const bool best_slower = diff.best && diff.best->regression;
  const bool start_slower = diff.start && diff.start->regression && diff.start->ratio;
  const bool start_fails = diff.start && diff.start->regression && !start_slower;
  return fmt::format(
      "Regression: {}.",
      joined({diff.has_unaccepted_answers() ? "the answers have changed" : "",
              diff.winner_lost ? "no winner any more" : "",
              best_slower ? "best " + diff.objective.label + " " + change_text(diff.best->ratio->value) : "",
              start_slower ? "start " + change_text(diff.start->ratio->value) : "",
              start_fails ? "the start fails" : "", failing > 0 ? counted(failing, "candidate") + " newly failing" : "",
              slower > 0 ? counted(slower, "candidate") + " " + change_words(Change::kSlower, diff.objective) : ""},
             ", "));
}

void add_role(Facts& facts, const VerdictDiff& diff, const std::string& role, const Comparison& one) {
  const std::string judged =
      fmt::format("{}: {} → {}{}", change_words(one.change, diff.objective), outcome_text(one.before, diff.objective),
                  outcome_text(one.after, diff.objective), one.ratio ? ", ratio " + ratio_text(*one.ratio) : "");
  facts.push_back({role + " " + diff.objective.label, joined({judged, one.remark}, "; "), tone_of(one)});
  for (const Metric& metric : diff.others) {
    if (std::string text = movement_text(one, metric); !text.empty())
      facts.push_back({role + " " + metric.label, std::move(text)});
  }
  const std::string was = label_of(*one.before.dims, *one.before.id);
  const std::string now = label_of(*one.after.dims, *one.after.id);
  facts.push_back({role, was == now ? now : fmt::format("{} (was {})", now, was)});
}

Facts diff_facts(const VerdictDiff& diff) {
  Facts facts;
  for (const std::string& change : diff.changed_answers)
    facts.push_back({"Answer", change, diff.has_unaccepted_answers() ? Tone::kBad : Tone::kPlain});
  if (diff.has_unaccepted_answers()) facts.push_back({"If intended", "pass --accept-new-answers"});
  if (diff.best) {
    add_role(facts, diff, "Best", *diff.best);
  } else {
    facts.push_back({"Best " + diff.objective.label, "not compared: a run has no winner"});
  }
  if (diff.start) add_role(facts, diff, "Start", *diff.start);
  std::vector<std::string> counts;
  for (std::size_t kind = 0; kind < kChangeNames.size(); ++kind) {
    const auto change = static_cast<Change>(kind);
    if (diff.count(change) > 0)
      counts.push_back(fmt::format("{} {}", diff.count(change), change_words(change, diff.objective)));
  }
  facts.push_back(
      {"Compared", fmt::format("{}: {}", counted(diff.compared.size(), "candidate"), joined(counts, ", "))});
  if (!diff.only_old.empty() || !diff.only_new.empty()) {
    facts.push_back({"One-sided", fmt::format("{} only in the old run, {} only in the new", diff.only_old.size(),
                                              diff.only_new.size())});
  }
  facts.push_back({"Limits", fmt::format("threshold {:g}%, noise between runs {:.1f}%", diff.options.threshold * 100,
                                         diff.run_noise * 100)});
  return facts;
}

void add_changes(Document& document, const VerdictDiff& diff, std::size_t top) {
  Table table{.columns = {{"change"}, {"candidate"}, {"old", Align::kRight}, {"new", Align::kRight}, {"ratio"}}};
  for (const Metric& metric : diff.others) table.columns.push_back({metric.label});
  table.columns.push_back({""});
  for (const Comparison& one : diff.compared) {
    if (top != 0 && (one.change == Change::kSame || one.change == Change::kStillFailing)) continue;
    if (top != 0 && table.rows.size() == top) {
      ++table.rows_left_out;
      continue;
    }
    Row row{{change_words(one.change, diff.objective), label_of(*one.after.dims, *one.after.id),
             outcome_text(one.before, diff.objective), outcome_text(one.after, diff.objective),
             one.ratio ? ratio_text(*one.ratio) : ""},
            tone_of(one)};
    for (const Metric& metric : diff.others) row.cells.push_back(movement_text(one, metric));
    row.cells.push_back(one.remark);
    table.rows.push_back(std::move(row));
  }
  if (!table.rows.empty()) document.blocks.emplace_back(std::move(table));
}

void add_one_sided(Document& document, const char* heading, const std::vector<Entry>& entries, const Metric& objective,
                   std::size_t top) {
  if (entries.empty()) return;
  const std::size_t shown = rows_shown(entries.size(), top);
  Table table{.columns = {{"candidate"}, {"ID"}, {"result", Align::kRight}}, .rows_left_out = entries.size() - shown};
  for (std::size_t at = 0; at < shown; ++at) {
    table.rows.push_back({{config_text(*entries[at].dims), *entries[at].id, outcome_text(entries[at], objective)}});
  }
  document.blocks.emplace_back(Heading{heading});
  document.blocks.emplace_back(std::move(table));
}

Json side_json(const Entry& entry) {
  JsonObject side;
  side.add("id", *entry.id).add("config", config_text(*entry.dims)).add("status", entry.status);
  if (entry.timed()) {
    const stats::Summary& summary = entry.verdict->summary.value();
    side.add("median_ms", summary.median_ms).add("n", summary.n).add("metrics", metrics_json(*entry.verdict));
    side.add("fully_sampled", fully_sampled(*entry.verdict)).add("checked", entry.verdict->checked);
    if (const auto& clocks = entry.verdict->clocks) side.add("clocks", as_json(*clocks));
  }
  return side.take();
}

Json comparison_json(const Comparison& one) {
  JsonObject object;
  object.add("id", *one.after.id).add("config", config_text(*one.after.dims));
  object.add("change", change_name(one.change)).add("regression", one.regression);
  if (one.ratio) object.add("ratio", one.ratio->value).add("ratio_lo", one.ratio->lo).add("ratio_hi", one.ratio->hi);
  object.add_unless_empty("remark", one.remark);
  return object.add("old", side_json(one.before)).add("new", side_json(one.after)).take();
}

Json verdict_diff_json(const VerdictDiff& diff) {
  JsonObject counts;
  for (std::size_t kind = 0; kind < kChangeNames.size(); ++kind) {
    counts.add(std::string(kChangeNames[kind]), diff.count(static_cast<Change>(kind)));
  }
  return JsonObject()
      .add("schema", kDiffSchema)
      .add("kind", "verdicts")
      .add("regression", diff.regression())
      .add("inconclusive", !diff.open_questions().empty())
      .add("undecided", diff.undecided)
      .add("changed_answers", diff.changed_answers)
      .add("objective", diff.objective.name)
      .add("threshold_percent", diff.options.threshold * 100)
      .add("run_noise_percent", diff.run_noise * 100)
      .add("warnings", diff.warnings)
      .add("counts", counts.take())
      .add("best", diff.best ? comparison_json(*diff.best) : Json())
      .add("start", diff.start ? comparison_json(*diff.start) : Json())
      .add("compared", json_list(diff.compared, comparison_json))
      .add("only_old", json_list(diff.only_old, side_json))
      .add("only_new", json_list(diff.only_new, side_json))
      .take();
}

}  // namespace

DiffReport diff_report(const VerdictDiff& diff, std::size_t top) {
  const bool is_open = !diff.open_questions().empty();
  ExitCode code = diff.undecided.empty() ? ExitCode::kDone : ExitCode::kMachine;
  if (diff.regression() || (is_open && diff.options.fail_on_inconclusive)) code = ExitCode::kNo;
  DiffReport report{code, conclusion_of(diff), {.title = diff.title}, verdict_diff_json(diff)};
  Document& document = report.document;
  const Tone passing = is_open ? Tone::kWarning : Tone::kGood;
  document.blocks.emplace_back(Paragraph{report.conclusion, code == ExitCode::kDone ? passing : Tone::kBad});
  document.blocks.emplace_back(diff_facts(diff));
  for (const std::string& warning : diff.warnings) document.blocks.emplace_back(Paragraph{warning, Tone::kWarning});
  add_changes(document, diff, top);
  add_one_sided(document, "Only in the old run", diff.only_old, diff.objective, top);
  add_one_sided(document, "Only in the new run", diff.only_new, diff.objective, top);
  return report;
}

}  // namespace ptxtune::report
