#include "formats/kernel_table.hpp"

#include <algorithm>
#include <set>
#include "base/log.hpp"

namespace ptxtune {

LossById losses_of(const std::vector<const Verdict*>& candidates, const std::optional<std::string>& winner,
                   std::string_view objective) {
  constexpr double kLeastLoss = 1e-9;
  const auto best = std::ranges::find_if(candidates, [&](const Verdict* one) { return one->id == winner; });
  LossById losses;
  const auto lowest = best == candidates.end() ? std::nullopt : score(**best, objective);
  if (!lowest) return losses;
  for (const Verdict* one : candidates) {
    if (const auto own = score(*one, objective))
      losses[one->id] = one == *best ? 0 : std::max(own->value / std::max(lowest->value, kLeastLoss) - 1, kLeastLoss);
  }
  return losses;
}

LossById losses_of(const Verdicts& run) {
  std::vector<const Verdict*> candidates;
  candidates.reserve(run.candidates.size());
  for (const Verdict& one : run.candidates) candidates.push_back(&one);
  return losses_of(candidates, run.best, run.objective);
}

std::vector<std::size_t> select_rows(stats::Losses losses, const std::vector<double>& weights,
                                     const Selection& selection) {
  if (selection.within_percent || !selection.max_kernels) {
    std::vector<std::size_t> rows = stats::smallest_cover(losses, selection.within_percent.value_or(0) / 100);
    if (rows.size() <= selection.max_kernels.value_or(UINT32_MAX)) return rows;
  }
  const double greatest = std::ranges::max(weights);
  for (std::vector<double>& row : losses)
    for (std::size_t p = 0; p < row.size(); ++p) row[p] *= weights[p] / greatest;
  return stats::best_cover(losses, selection.max_kernels.value());
}

std::vector<std::optional<std::string>> choose_kernels(const std::vector<LossById>& problems,
                                                       const std::vector<double>& weights, const Selection& selection) {
  std::set<std::string> distinct;
  for (const LossById& problem : problems)
    for (const auto& entry : problem) distinct.insert(entry.first);
  const std::vector<std::string> ids(distinct.begin(), distinct.end());
  stats::Losses losses(ids.size(), std::vector(problems.size(), stats::kCannotServe));
  for (std::size_t p = 0; p < problems.size(); ++p)
    for (const auto& [id, loss] : problems[p]) losses[std::ranges::lower_bound(ids, id) - ids.begin()][p] = loss;

  const std::vector<std::size_t> rows = select_rows(losses, weights, selection);
  std::vector<std::optional<std::string>> chosen(problems.size());
  for (std::size_t p = 0; p < problems.size(); ++p) {
    if (!problems[p].empty())
      chosen[p] = ids[std::ranges::min(rows, {}, [&](std::size_t row) { return losses[row][p]; })];
  }
  return chosen;
}

bool choose_kernels_among(Results& results, const std::function<bool(std::size_t, const std::string&)>& allowed) {
  std::vector<SweptProblem>& problems = results.sweep.problems;
  std::vector<LossById> losses;
  std::vector<double> weights;
  for (std::size_t p = 0; p < problems.size(); ++p) {
    if (const auto& winner = results.runs[p].best; winner && !allowed(p, *winner)) return false;
    std::erase_if(losses.emplace_back(losses_of(results.runs[p])),
                  [&](const auto& loss) { return !allowed(p, loss.first); });
    weights.push_back(problems[p].weight);
  }
  const std::vector<std::optional<std::string>> chosen = choose_kernels(losses, weights, results.sweep.selection);
  for (std::size_t p = 0; p < problems.size(); ++p) problems[p].chosen = chosen[p];
  return true;
}

void choose_kernels(Results& results, const Selection& selection) {
  results.sweep.selection = selection;
  choose_kernels_among(results, [](std::size_t /*problem*/, const std::string& /*id*/) { return true; });
}

std::vector<std::string> kernels_of(const Sweep& sweep) {
  std::vector<std::string> ids;
  for (const SweptProblem& one : sweep.problems) {
    if (one.chosen && std::ranges::find(ids, *one.chosen) == ids.end()) ids.push_back(*one.chosen);
  }
  return ids;
}

void warn_if_no_choice(const Selection& selection, std::size_t problems) {
  if (problems == 1 && selection.limits())
    log::warn("--max-kernels and --within choose among a sweep's kernels, and this is a single problem");
}

}  // namespace ptxtune
