#include "supervisor/sweep_file.hpp"

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "formats/kernel_table.hpp"

namespace ptxtune::supervisor {

SweepFile::SweepFile(const fs::path& output, const fs::path& plan_path, const SweepPlan& plan,
                     const RunOptions& options)
    : results_{sweep_output(output), {.kernel = plan.kernel, .shard = options.shard, .selection = options.selection}} {
  const fs::path& file = results_.file;
  Sweep& sweep = results_.sweep;
  const fs::path folder = fs::absolute(file).parent_path();
  sweep.plan = fs::proximate(file_or_inside(plan_path, "plan.json"), folder).string();
  for (const PlannedProblem& one : plan.problems)
    sweep.problems.push_back({one.problem, one.weight, verdicts_path(file, one.name)});
  const std::optional<Sweep> earlier = read_replaceable_sweep(file, plan.kernel);
  lists_these_problems_ = earlier && !options.fresh && values_of(earlier->problems) == values_of(plan.problems);
  fs::create_directories(folder);
  lock_.emplace(file.string() + ".journal");
}

void SweepFile::begin() const {
  if (!lists_these_problems_) write_sweep(results_.file, results_.sweep);
}

const SweepResults& SweepFile::finish(std::vector<Verdicts> runs,
                                      const std::vector<std::optional<std::string>>& chosen) {
  results_.runs = std::move(runs);
  sum_up(results_);
  bool holds = !chosen.empty();
  for (std::size_t p = 0; p < chosen.size(); ++p) {
    const Verdicts& run = results_.runs[p];
    const Verdict* member = find_verdict(run, chosen[p].value_or(""));
    holds = holds && (run.best ? member != nullptr && can_win(*member) : !chosen[p]);
    results_.sweep.problems[p].chosen = chosen[p];
  }
  if (!holds || !results_.sweep.selection.limits()) choose_kernels(results_, results_.sweep.selection);
  write_sweep(results_.file, results_.sweep);
  return results_;
}

}  // namespace ptxtune::supervisor
