#include "supervisor/results_file.hpp"

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "formats/kernel_table.hpp"

namespace ptxtune::supervisor {

ResultsFile::ResultsFile(const fs::path& output, const PlanList& plans, const RunOptions& options)
    : files_(output, plans.sweep), results_(files_.blank_results(plans.file)) {
  results_.sweep.shard = options.shard;
  results_.sweep.selection = options.selection;
  const std::optional<Sweep> earlier = files_.earlier_list();
  lists_these_problems_ = earlier && !options.fresh && values_of(earlier->problems) == values_of(plans.sweep.problems);
  files_.lock_list(lock_);
}

void ResultsFile::begin() const {
  if (!lists_these_problems_) files_.write_list(results_.sweep);
}

const Results& ResultsFile::finish(std::vector<Verdicts> runs, const std::vector<std::optional<std::string>>& chosen) {
  results_.runs = std::move(runs);
  sum_up(results_);
  bool holds = !chosen.empty();
  for (std::size_t p = 0; p < chosen.size(); ++p) {
    const Verdicts& run = results_.runs[p];
    const Verdict* member = find_verdict(run, chosen[p].value_or(""));
    holds = holds && (run.best ? member != nullptr && score(*member, run.objective) : !chosen[p]);
    results_.sweep.problems[p].chosen = chosen[p];
  }
  if (!holds || !results_.sweep.selection.limits()) choose_kernels(results_, results_.sweep.selection);
  files_.write_list(results_.sweep);
  return results_;
}

}  // namespace ptxtune::supervisor
