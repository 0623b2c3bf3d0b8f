#include "supervisor/summary.hpp"

#include <fmt/format.h>

#include <map>

#include "formats/serialize.hpp"

namespace ptxtune::supervisor {

namespace {

std::string choice_text(const Verdicts& run, const std::optional<std::string>& id) {
  const Verdict* chosen = find_verdict(run, id.value_or(""));
  if (chosen == nullptr) return "no winner\n";
  const stats::Estimate value = score(*chosen, run.objective).value();
  const std::string standing = id == run.best ? fmt::format(", {} tied with it", run.ties.size()) : "";
  return fmt::format("{}: {} {}\n{:.4g} {} (95% interval {:.4g} to {:.4g}){}{}\n", id == run.best ? "best" : "chosen",
                     chosen->id, config_text(chosen->dims), value.value, describe_metric(run.objective).unit, value.lo,
                     value.hi, standing, chosen->checked ? "" : "; outputs were not checked");
}

}  // namespace

std::string closing_summary(const Results& results) {
  const Sweep& sweep = results.sweep;
  const std::vector<ProblemValues> swept = swept_values(values_of(sweep.problems));
  std::string text;
  std::map<Status, std::size_t> counts;
  std::size_t candidates = 0;
  for (std::size_t p = 0; p < swept.size(); ++p) {
    text += about_problem(swept[p], choice_text(results.runs[p], sweep.problems[p].chosen));
    for (const Verdict& verdict : results.runs[p].candidates) ++counts[verdict.status];
    candidates += results.runs[p].candidates.size();
  }
  text += fmt::format("{} candidates", candidates);
  for (const auto& [status, count] : counts) text += fmt::format(", {} {}", count, name_of(status));
  return text + (sweep.complete ? "\n" : "; incomplete, run again to resume\n");
}

std::string about_problem(const ProblemValues& swept, const std::string& text) {
  return swept.empty() ? text : fmt::format("{}: {}", config_text(swept), text);
}

}  // namespace ptxtune::supervisor
