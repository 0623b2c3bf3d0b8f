#include "report/sweep_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "formats/kernel_table.hpp"
#include "report/cautions.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

/// The problem that a table serves worst.
struct WorstLoss {
  double loss = 0;
  std::size_t problem = 0;
};

class SweepWriter {
 public:
  explicit SweepWriter(const SweepResults& results)
      : results_(results),
        problems_(results.sweep.problems),
        swept_(swept_values(values_of(problems_))),
        members_(kernels_of(results.sweep)) {
    for (std::size_t p = 0; p < problems_.size(); ++p) {
      losses_.push_back(losses_of(results.runs[p]));
      weights_.push_back(problems_[p].weight);
      chosen_.push_back(problems_[p].chosen);
    }
  }

  Document write(std::size_t top) {
    ProblemValues fixed = problems_.front().problem;
    std::erase_if(fixed, [&](const auto& constant) { return swept_.front().contains(constant.first); });
    document_.title = joined({joined({results_.sweep.kernel, results_.runs.front().device.name}, " on "),
                              config_text(fixed), counted(problems_.size(), "problem")},
                             ", ");
    add_summary();
    add_cautions();
    add_problems();
    add_members();
    add_curve(top);
    return std::move(document_);
  }

 private:
  [[nodiscard]] WorstLoss worst_of(const std::vector<std::optional<std::string>>& chosen) const {
    WorstLoss worst;
    for (std::size_t p = 0; p < chosen.size(); ++p) {
      const auto found = losses_[p].find(chosen[p].value_or(""));
      if (found != losses_[p].end() && found->second > worst.loss) worst = {found->second, p};
    }
    return worst;
  }

  void add_summary() {
    std::set<std::string> configurations;
    std::size_t tries = 0;
    std::size_t failures = 0;
    for (const Verdicts& run : results_.runs) {
      for (const Excluded& excluded : run.excluded) configurations.insert(excluded.id);
      for (const Verdict& verdict : run.candidates) {
        if (verdict.status == Status::kNotRun) continue;
        configurations.insert(verdict.id);
        ++tries;
        failures += verdict.status == Status::kOk ? 0 : 1;
      }
      tries += run.excluded.size();
      failures += run.excluded.size();
    }
    Facts facts;
    if (const auto served = std::ranges::count_if(chosen_, [](const auto& id) { return id.has_value(); }); served > 0) {
      facts.push_back({"Table",
                       fmt::format("{} for {}", counted(members_.size(), "kernel"), counted(served, "problem")),
                       Tone::kGood});
      const WorstLoss worst = worst_of(chosen_);
      facts.push_back({"Worst loss", worst.loss > 0 ? fmt::format("{} at {}", change_text(1 + worst.loss),
                                                                  config_text(swept_[worst.problem]))
                                                    : "none; each problem has its winner"});
    }
    if (const auto unserved = std::ranges::count(chosen_, std::optional<std::string>()); unserved > 0)
      facts.push_back({"No winner",
                       fmt::format("at {}; report on its verdict file to see why", counted(unserved, "problem")),
                       Tone::kBad});
    facts.push_back(
        {"Tried", fmt::format("{} in {}{}", counted(configurations.size(), "configuration"), counted(tries, "run"),
                              failures > 0 ? fmt::format(", of which {} failed", failures) : "")});
    document_.blocks.emplace_back(std::move(facts));
  }

  void add_cautions() {
    if (const auto most = results_.sweep.selection.max_kernels; most && members_.size() > *most) {
      document_.blocks.emplace_back(
          Paragraph{fmt::format("No {} tried so far can serve every problem, so the table has {}.",
                                counted(*most, "kernel"), members_.size()),
                    Tone::kWarning});
    }
    std::map<std::string, std::vector<std::string>> places;
    for (std::size_t p = 0; p < problems_.size(); ++p)
      for (const std::string& caution : cautions_of(results_.runs[p]))
        places[caution].push_back(config_text(swept_[p]));
    for (const auto& [caution, where] : places) {
      const std::string text =
          where.size() == problems_.size() ? caution : fmt::format("At {}: {}", joined(where, "; "), caution);
      document_.blocks.emplace_back(Paragraph{text, Tone::kWarning});
    }
  }

  [[nodiscard]] std::string name_of_member(const std::string& id) const {
    return member_name(static_cast<std::size_t>(std::ranges::find(members_, id) - members_.begin()));
  }

  void add_problems() {
    Table table;
    for (const auto& constant : swept_.front()) table.columns.push_back({constant.first, Align::kRight});
    table.columns.insert(table.columns.end(), {{"kernel"},
                                               {"time", Align::kRight},
                                               {"loss", Align::kRight},
                                               {"vs start", Align::kRight},
                                               {"tried", Align::kRight},
                                               {"verdicts"}});
    for (std::size_t p = 0; p < problems_.size(); ++p) {
      const Verdicts& run = results_.runs[p];
      Row& row = table.rows.emplace_back();
      for (const auto& constant : swept_[p]) row.cells.push_back(to_string(constant.second));
      if (const Verdict* member = find_verdict(run, chosen_[p].value_or(""));
          member != nullptr && losses_[p].contains(member->id)) {
        const double ms = member->summary.value().median_ms;
        const Verdict* start = find_verdict(run, run.start.value_or(""));
        const bool compares = start != nullptr && can_win(*start) && ms > 0;
        row.cells.insert(row.cells.end(),
                         {name_of_member(member->id), time_text(ms),
                          member->id == run.best ? "best" : change_text(1 + losses_[p].at(member->id)),
                          compares ? fmt::format("{:.2f}x", start->summary.value().median_ms / ms) : ""});
      } else {
        row.cells.insert(row.cells.end(), {"none", "", "", ""});
        row.tone = Tone::kBad;
      }
      row.cells.insert(row.cells.end(),
                       {std::to_string(run.candidates.size() + run.excluded.size()), problems_[p].verdicts});
    }
    document_.blocks.emplace_back(Heading{"Problems"});
    document_.blocks.emplace_back(std::move(table));
  }

  void add_members() {
    if (members_.empty()) return;
    Table table{.columns = {{"kernel"}, {"configuration"}, {"id"}, {"problems", Align::kRight}}};
    for (const std::string& id : members_) {
      const Verdicts& run = results_.runs[std::ranges::find(chosen_, std::optional(id)) - chosen_.begin()];
      table.rows.push_back({{name_of_member(id), config_text(find_verdict(run, id)->dims), id,
                             std::to_string(std::ranges::count(chosen_, std::optional(id)))}});
    }
    document_.blocks.emplace_back(Heading{"Kernels"});
    document_.blocks.emplace_back(std::move(table));
  }

  /// A number of kernels that cannot serve every problem has no row.
  void add_curve(std::size_t top) {
    Table table{.columns = {{"kernels", Align::kRight}, {"worst loss", Align::kRight}, {"at"}}};
    for (std::uint32_t count = 1; count <= problems_.size() && (top == 0 || table.rows.size() < top); ++count) {
      const auto chosen = choose_kernels(losses_, weights_, {.max_kernels = count});
      std::set<std::optional<std::string>> used(chosen.begin(), chosen.end());
      used.erase(std::nullopt);
      if (used.empty()) return;
      if (used.size() > count) continue;
      const WorstLoss worst = worst_of(chosen);
      table.rows.push_back({{std::to_string(count), change_text(1 + worst.loss),
                             worst.loss > 0 ? config_text(swept_[worst.problem]) : ""},
                            count == members_.size() ? Tone::kGood : Tone::kPlain});
      if (worst.loss == 0) break;
    }
    document_.blocks.emplace_back(Heading{"Loss against the number of kernels"});
    document_.blocks.emplace_back(std::move(table));
    if (results_.sweep.search && results_.sweep.search->strategy == "model")
      document_.blocks.emplace_back(
          Paragraph{"A kernel counts only where it was tried. Tune again with another --max-kernels to fill the gaps "
                    "for that number."});
  }

  const SweepResults& results_;
  const std::vector<SweptProblem>& problems_;
  std::vector<ProblemValues> swept_;
  std::vector<std::string> members_;
  std::vector<LossById> losses_;
  std::vector<double> weights_;
  std::vector<std::optional<std::string>> chosen_;
  Document document_;
};

}  // namespace

std::string member_name(std::size_t place) {
  constexpr std::size_t kLetters = 26;
  return (place < kLetters ? "" : member_name(place / kLetters - 1)) + static_cast<char>('A' + place % kLetters);
}

Document sweep_document(const SweepResults& results, std::size_t top) { return SweepWriter(results).write(top); }

}  // namespace ptxtune::report
