#include "tuner/earlier.hpp"

#include "formats/sweep.hpp"
#include "tuner/replay.hpp"

namespace ptxtune::tune {
namespace {

search::Earlier earlier_of(const Verdicts& run) {
  search::Earlier earlier{.problem = run.problem};
  for (const Verdict& verdict : run.candidates) {
    if (verdict.status != Status::kNotRun) earlier.results.emplace_back(verdict.dims, outcome_of(verdict));
  }
  for (const Excluded& excluded : run.excluded) earlier.results.emplace_back(excluded.dims, std::nullopt);
  return earlier;
}

}  // namespace

search::Outcome outcome_of(const Verdict& verdict) {
  return can_win(verdict) && verdict.summary ? search::Outcome(verdict.summary->median_ms) : std::nullopt;
}

std::vector<search::Earlier> read_earlier(const std::filesystem::path& path) {
  const std::optional<std::filesystem::path> sweep = find_sweep(path);
  if (!sweep) return {earlier_of(replay(path, {}))};
  std::vector<search::Earlier> runs;
  for (const Verdicts& run : read_sweep_results(*sweep).runs) runs.push_back(earlier_of(run));
  return runs;
}

}  // namespace ptxtune::tune
