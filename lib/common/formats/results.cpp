#include "formats/results.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"

namespace ptxtune {
namespace {

bool has_list(const SweepPlan& plan) { return !plan.problems.front().name.empty(); }

SweepPlan plan_behind(const Results& results) {
  SweepPlan plan{results.sweep.kernel};
  const std::vector<std::string> names = problem_names(values_of(results.sweep.problems));
  for (std::size_t p = 0; p < names.size(); ++p)
    plan.problems.push_back({results.sweep.problems[p].problem, results.sweep.problems[p].weight, names[p]});
  // No constant names the only problem of a list that was written by hand.
  if (!has_list(plan) && results.verdicts_file(0).filename() != results.file.filename())
    plan.problems.front().name = results.verdicts_file(0).stem().string();
  return plan;
}

}  // namespace

Results results_of(Verdicts run, const fs::path& file) {
  Results results{file, {.kernel = run.kernel, .shard = run.shard}};
  results.sweep.problems.push_back({.problem = run.problem, .verdicts = file.filename().string(), .chosen = run.best});
  results.runs.push_back(std::move(run));
  sum_up(results);
  return results;
}

Results read_results(const fs::path& path, const std::function<Verdicts(const fs::path&)>& read_run) {
  if (const std::optional<fs::path> list = find_sweep(path)) return read_sweep_results(*list);
  const fs::path file = file_or_inside(path, "verdicts.json");
  return results_of(read_run(file), file);
}

std::vector<ListedFile> listed_verdicts(const fs::path& path) {
  std::vector<ListedFile> files;
  if (const std::optional<fs::path> list = find_sweep(path)) {
    for (const SweptProblem& one : read_sweep(*list).problems)
      files.push_back({one.problem, list->parent_path() / one.verdicts});
  }
  return files;
}

std::vector<ListedFile> listed_plans(const fs::path& path) {
  const PlanList list = read_plan_list(path);
  std::vector<ListedFile> files;
  for (std::size_t p = 0; has_list(list.sweep) && p < list.size(); ++p)
    files.push_back({list.sweep.problems[p].problem, list.plan_file(p)});
  return files;
}

fs::path PlanList::plan_file(std::size_t problem) const {
  return has_list(sweep) ? file.parent_path() / sweep.problems.at(problem).plan_file() : file;
}

std::optional<fs::path> PlanList::plan_file_for(const ProblemValues& problem) const {
  for (std::size_t p = 0; p < size(); ++p) {
    if (!has_list(sweep) || sweep.problems[p].problem == problem) return plan_file(p);
  }
  return std::nullopt;
}

void PlanList::require_listed(std::size_t problem, const Plan& plan) const {
  const ProblemValues& listed = sweep.problems.at(problem).problem;
  if (!has_list(sweep) || (plan.kernel == sweep.kernel && plan.problem == listed)) return;
  throw InputError("{}: it is not the plan of {} for {}, as the sweep says; run `ptxtune plan` again",
                   plan_file(problem).string(), sweep.kernel, config_text(listed));
}

Plan PlanList::read(std::size_t problem) const {
  Plan plan = read_plan(plan_file(problem));
  require_listed(problem, plan);
  return plan;
}

PlanList read_plan_list(const fs::path& path) {
  PlanList list{file_or_inside(path, "plan.json")};
  if (std::optional<SweepPlan> sweep = read_if_sweep_plan(list.file)) list.sweep = std::move(*sweep);
  return list;
}

RunFiles::RunFiles(const fs::path& output, SweepPlan plan)
    : plan_(std::move(plan)), output_(has_list(plan_) ? sweep_output(output) : output) {}

RunFiles::RunFiles(const fs::path& output, const Results& model) : RunFiles(output, plan_behind(model)) {}

RunFiles RunFiles::in_folder(const fs::path& folder, SweepPlan plan) {
  const fs::path output = folder / (has_list(plan) ? "sweep.json" : "verdicts.json");
  return {output, std::move(plan)};
}

fs::path RunFiles::verdicts(std::size_t problem) const {
  return has_list(plan_) ? output_.parent_path() / verdicts_path(output_, plan_.problems.at(problem).name) : output_;
}

fs::path RunFiles::search_journal(std::size_t problem) const {
  return has_list(plan_) ? verdicts(problem).replace_extension(".search.journal")
                         : output_.parent_path() / "search.journal";
}

std::optional<fs::path> RunFiles::outputs_folder(const std::optional<fs::path>& all, std::size_t problem) const {
  return all && has_list(plan_) ? *all / plan_.problems.at(problem).name : all;
}

std::optional<fs::path> RunFiles::verdicts_folder() const {
  return has_list(plan_) ? std::optional(verdicts(0).parent_path()) : std::nullopt;
}

Results RunFiles::blank_results(const fs::path& plan_file) const {
  Results results{output_, {.kernel = plan_.kernel}};
  if (!plan_file.empty()) results.sweep.plan = fs::proximate(plan_file, fs::absolute(output_).parent_path()).string();
  for (const PlannedProblem& one : plan_.problems) {
    results.sweep.problems.push_back(
        {one.problem, one.weight, has_list(plan_) ? verdicts_path(output_, one.name) : output_.filename().string()});
  }
  return results;
}

std::optional<Sweep> RunFiles::earlier_list() const {
  return has_list(plan_) ? read_replaceable_sweep(output_, plan_.kernel) : std::nullopt;
}

void RunFiles::lock_list(std::optional<JournalFile>& lock) const {
  if (!has_list(plan_)) return;
  fs::create_directories(fs::absolute(output_).parent_path());
  lock.emplace(output_.string() + ".journal");
}

void RunFiles::write_list(const Sweep& sweep) const {
  if (has_list(plan_)) write_sweep(output_, sweep);
}

}  // namespace ptxtune
