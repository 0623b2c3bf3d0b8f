#include "supervisor/summary.hpp"

#include <fmt/format.h>

#include <map>

#include "formats/kernel_table.hpp"
#include "formats/serialize.hpp"

namespace ptxtune::supervisor {

std::string closing_summary(const Verdicts& verdicts) {
  std::string text = "no winner\n";
  if (const Verdict* best = verdicts.best ? find_verdict(verdicts, *verdicts.best) : nullptr) {
    const stats::Summary& time = best->summary.value();
    text = fmt::format("best: {} {}\n{:.4g} ms (95% interval {:.4g} to {:.4g}), {} tied with it{}\n", best->id,
                       config_text(best->dims), time.median_ms, time.ci95_lo_ms, time.ci95_hi_ms, verdicts.ties.size(),
                       best->checked ? "" : "; outputs were not checked");
  }
  std::map<Status, std::size_t> counts;
  for (const Verdict& verdict : verdicts.candidates) ++counts[verdict.status];
  text += fmt::format("{} candidates", verdicts.candidates.size());
  for (const auto& [status, count] : counts) text += fmt::format(", {} {}", count, name_of(status));
  return text + (verdicts.complete ? "\n" : "; incomplete, run again to resume\n");
}

std::string closing_summary(const SweepResults& results) {
  const Sweep& sweep = results.sweep;
  const std::vector<ProblemValues> swept = swept_values(values_of(sweep.problems));
  std::string text;
  for (std::size_t p = 0; p < swept.size(); ++p) {
    const Verdict* chosen = find_verdict(results.runs[p], sweep.problems[p].chosen.value_or(""));
    text += config_text(swept[p]) + ": ";
    text += chosen == nullptr ? "no winner\n"
                              : fmt::format("{:.4g} ms with {} {}\n", chosen->summary.value().median_ms, chosen->id,
                                            config_text(chosen->dims));
  }
  const std::size_t kernels = kernels_of(sweep).size();
  return fmt::format("{}{} problems, {} kernel{}{}\n", text, swept.size(), kernels, kernels == 1 ? "" : "s",
                     sweep.complete ? "" : "; incomplete, run again to resume");
}

}  // namespace ptxtune::supervisor
