#include "tuner/earlier.hpp"

#include "formats/results.hpp"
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
  const std::optional<stats::Estimate> value = score(verdict, kTimeMetric);
  return value ? search::Outcome(value->value) : std::nullopt;
}

std::vector<search::Earlier> read_earlier(const std::filesystem::path& path) {
  std::vector<search::Earlier> runs;
  const Results results = read_results(path, [](const std::filesystem::path& file) { return replay(file, {}); });
  runs.reserve(results.runs.size());
  for (const Verdicts& run : results.runs) runs.push_back(earlier_of(run));
  return runs;
}

}  // namespace ptxtune::tune
