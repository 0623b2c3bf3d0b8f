#include "supervisor/summary.hpp"

#include <fmt/format.h>

#include <map>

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

}  // namespace ptxtune::supervisor
