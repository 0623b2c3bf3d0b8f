#include "export/tuning.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "formats/formulas_json.hpp"
#include "formats/kernel_table.hpp"
#include "formats/results.hpp"
#include "formats/serialize.hpp"
#include "input/text_file.hpp"
#include "interchange/results.hpp"

namespace ptxtune::exporter {
namespace {

/// The verdicts of a sweep's problem lie one folder below its plan.
fs::path plan_beside(const fs::path& results) {
  const fs::path beside = results.parent_path() / "plan.json";
  const fs::path above = results.parent_path() / ".." / "plan.json";
  return !fs::exists(beside) && fs::exists(above) && read_if_sweep_plan(above) ? above : beside;
}

fs::path plan_file_of(const Tuning& tuning, const PlanList& list, const ProblemValues& problem) {
  if (const std::optional<fs::path> file = list.plan_file_for(problem)) return *file;
  throw InputError("{} lacks the problem {} of {}; name the plan that was measured with --plan", tuning.plan.string(),
                   config_text(problem), tuning.name);
}

void choose_audited_kernels(Tuning& tuning, const Selection& selection) {
  choose_kernels(tuning.results, selection);
  const std::vector<SweptProblem>& problems = tuning.results.sweep.problems;
  bool all_audited = true;
  for (std::size_t p = 0; p < problems.size(); ++p)
    all_audited &= !problems[p].chosen || tuning.may_ship(p, *problems[p].chosen);
  const auto may_ship = [&](std::size_t problem, const std::string& id) { return tuning.may_ship(problem, id); };
  if (all_audited || !choose_kernels_among(tuning.results, may_ship)) return;
  log::warn(
      "{}: the best table has kernels that were not audited, so this is the best of the rest; to get it, measure "
      "again with the same --max-kernels and --within, which resumes",
      tuning.name);
}

}  // namespace

bool Tuning::may_ship(std::size_t problem, const std::string& id) const {
  const Verdict* verdict = find_verdict(results.runs[problem], id);
  return verdict != nullptr && !lacks_its_audit(results.runs[problem], *verdict);
}

ExportSource Tuning::source(std::size_t problem, const std::optional<std::string>& id) const {
  ExportSource one{results.verdicts_file(problem).string(), results.runs[problem]};
  one.verdicts.best = id;
  return one;
}

std::vector<ExportSource> Tuning::sources() const {
  std::vector<ExportSource> all;
  all.reserve(results.runs.size());
  for (std::size_t p = 0; p < results.runs.size(); ++p) all.push_back(source(p, results.sweep.problems[p].chosen));
  return all;
}

Tuning read_tuning(const fs::path& path, const std::optional<fs::path>& plan, const Selection& selection) {
  Tuning tuning{path.string(), interchange::read_any_results(path)};
  if (selection.limits()) choose_audited_kernels(tuning, selection);
  const Results& results = tuning.results;
  tuning.plan = plan                         ? file_or_inside(*plan, "plan.json")
                : results.sweep.plan.empty() ? plan_beside(results.file)
                                             : results.file.parent_path() / results.sweep.plan;
  if (plan && !fs::exists(tuning.plan)) throw InputError("--plan: there is no file {}", tuning.plan.string());
  return tuning;
}

const Candidate* ProblemPlan::candidate(const std::string& id) const {
  const auto found = std::ranges::find(plan.candidates, id, &Candidate::id);
  return found != plan.candidates.end() ? &*found : nullptr;
}

std::vector<ProblemPlan> read_plans(const Tuning& tuning) {
  std::vector<ProblemPlan> plans;
  if (!fs::exists(tuning.plan)) return plans;
  const PlanList list = read_plan_list(tuning.plan);
  for (const Verdicts& run : tuning.results.runs) {
    const fs::path file = plan_file_of(tuning, list, run.problem);
    const std::string origin = file.string();
    ProblemPlan& one = plans.emplace_back(ProblemPlan{file, parse_plan(read_text(file, kMaxJsonBytes), origin)});
    if (one.plan.kernel != run.kernel || one.plan.problem != run.problem) {
      throw InputError("{} is for {} with {}, but {} is for {} with {}; name the plan that was measured with --plan",
                       origin, one.plan.kernel, config_text(one.plan.problem), tuning.name, run.kernel,
                       config_text(run.problem));
    }
    one.formulas = formulas::formulas_of(one.plan, origin);
  }
  return plans;
}

std::optional<std::string> why_no_formulas(const Tuning& tuning, const std::vector<ProblemPlan>& plans) {
  if (plans.empty())
    return fmt::format("there is no plan {}; name the plan that was measured with --plan", tuning.plan.string());
  const auto lacking = std::ranges::find_if(plans, [](const ProblemPlan& one) { return !one.formulas; });
  if (lacking == plans.end()) return std::nullopt;
  if (!lacking->plan.workload.is_null()) {
    return "the launches of a workload follow from its input, and not from expressions; tune each problem that you "
           "need, and take its configuration from the header or the JSON";
  }
  if (lacking->plan.recorded)
    return "a program makes its own launches, so there are no expressions for them; export with --format patch";
  return fmt::format(
      "{} has no 'formulas', so it is from an earlier release, another tool, a compile command or a workload; for a "
      "spec with a [[launch]], run 'ptxtune tune' on it again, and it resumes",
      lacking->file.string());
}

void warn_without_formulas(const Tuning& tuning, const std::vector<ProblemPlan>& plans) {
  if (const auto reason = why_no_formulas(tuning, plans))
    log::warn("{}: only the tuned problems get a configuration: {}", tuning.name, *reason);
}

Verdicts as_one_run(const Tuning& tuning) {
  const std::vector<Verdicts>& runs = tuning.results.runs;
  Verdicts whole = runs.front();
  if (runs.size() == 1) return whole;
  const std::vector<ProblemValues> swept = swept_values(values_of(tuning.results.sweep.problems));
  for (const auto& constant : swept.front()) whole.problem.erase(constant.first);
  whole.inputs_digest = whole.plan_digest = "";
  whole.best.reset();
  whole.candidates.clear();
  whole.excluded.clear();
  for (std::size_t p = 0; p < runs.size(); ++p) {
    const auto with_problem = [&](auto one) {
      one.dims.insert(swept[p].begin(), swept[p].end());
      one.id = config_id(whole.kernel, one.dims);
      return one;
    };
    std::ranges::transform(runs[p].candidates, std::back_inserter(whole.candidates), with_problem);
    std::ranges::transform(runs[p].excluded, std::back_inserter(whole.excluded), with_problem);
    whole.complete &= runs[p].complete;
    whole.budget_exhausted |= runs[p].budget_exhausted;
  }
  return whole;
}

}  // namespace ptxtune::exporter
