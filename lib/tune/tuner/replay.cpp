#include "tuner/replay.hpp"

#include <functional>
#include <set>
#include <string>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/foreign_values.hpp"
#include "input/text_file.hpp"
#include "interchange/file_kind.hpp"
#include "interchange/results.hpp"
#include "planner/interrupts.hpp"
#include "search/recorded_space.hpp"
#include "search/recorded_table.hpp"
#include "tuner/earlier.hpp"

namespace ptxtune::tune {
namespace {

/// Tables and T4 files name no kernel, and a file's name must not change the IDs.
constexpr std::string_view kUnnamedKernel = "recording";

/// Adds to the verdicts what the recording holds for a configuration, and returns its outcome.
using LookUp = std::function<search::Outcome(const Config&, const std::vector<std::size_t>& rows)>;

search::Outcome add_replayed(Verdicts& verdicts, Verdict verdict) {
  if (verdict.summary) verdict.stop_reason = StopReason::kReplayed;
  verdict.key.clear();  // No real run may resume from a replay.
  return outcome_of(verdicts.candidates.emplace_back(std::move(verdict)));
}

void search_rows(std::vector<search::RecordedColumn> columns, std::size_t rows, const search::Options& options,
                 const LookUp& look_up, const std::string& origin) {
  if (rows == 0) throw InputError("{}: the space is empty: the recording holds no configuration that was run", origin);
  const search::RecordedSpace recorded(std::move(columns), rows);
  const auto search = search::make_search({{recorded.space()}}, options);
  for (std::vector<search::Cell> next; !(next = search->ask(1, search::Reach::kExplore)).empty();) {
    planner::throw_if_interrupted();
    search->tell(next.front(), look_up(next.front().config, recorded.rows_of(next.front().config)));
  }
}

/// Rows that repeat a configuration are its samples; one that failed fails it.
Verdict verdict_of_rows(const search::RecordedTable& table, const Config& config,
                        const std::vector<std::size_t>& rows) {
  Verdict verdict{.id = config_id(kUnnamedKernel, config), .dims = config, .status = Status::kOk};
  for (const std::size_t row : rows) {
    if (table.results[row].status == Status::kOk) continue;
    verdict.status = table.results[row].status;
    verdict.detail = "recorded as failed";
    return verdict;
  }
  for (const std::size_t row : rows) verdict.times_ms.push_back(table.results[row].time_ms);
  verdict.summary = stats::summarize(verdict.times_ms);
  verdict.repeats = static_cast<std::uint32_t>(rows.size());
  return verdict;
}

Verdicts replay_table(std::string_view text, const std::string& origin, const search::Options& options) {
  search::RecordedTable table = search::parse_recorded_table(text, origin);
  Verdicts verdicts{.kernel = std::string(kUnnamedKernel)};
  const LookUp look_up = [&](const Config& config, const std::vector<std::size_t>& rows) {
    return add_replayed(verdicts, verdict_of_rows(table, config, rows));
  };
  search_rows(std::move(table.columns), table.results.size(), options, look_up, origin);
  return verdicts;
}

/// Candidates of a hand-written plan need not have the same dimensions; one that is missing counts as "".
std::vector<search::RecordedColumn> columns_of(const std::vector<Verdict>& candidates,
                                               const std::vector<Excluded>& excluded) {
  std::vector<const Config*> configs;
  configs.reserve(candidates.size() + excluded.size());
  for (const Verdict& verdict : candidates) configs.push_back(&verdict.dims);
  for (const Excluded& entry : excluded) configs.push_back(&entry.dims);
  std::set<std::string> names;
  for (const Config* config : configs)
    for (const auto& entry : *config) names.insert(entry.first);
  std::vector<search::RecordedColumn> columns;
  for (const std::string& name : names) {
    columns.push_back({name, {}});
    for (const Config* config : configs)
      columns.back().cells.push_back(config->contains(name) ? config->at(name) : DimValue(std::string()));
  }
  return columns;
}

/// Failures of a replay are candidates. A refusal and a program's error have no such status, so they stay excluded.
void add_excluded(Verdicts& verdicts, const Excluded& entry) {
  if (entry.status == Exclusion::kRefused || entry.status == Exclusion::kProgramError)
    return verdicts.excluded.push_back(entry);
  const Status status = entry.status == Exclusion::kOverLimit ? Status::kOverLimit : Status::kCompileError;
  verdicts.candidates.push_back({.id = entry.id, .dims = entry.dims, .status = status, .detail = entry.detail});
}

Verdicts replay_results(Verdicts verdicts, const std::string& origin, const search::Options& options) {
  std::vector<Verdict> candidates = std::exchange(verdicts.candidates, {});
  const std::vector<Excluded> excluded = std::exchange(verdicts.excluded, {});
  std::erase_if(candidates, [](const Verdict& verdict) { return verdict.status == Status::kNotRun; });
  if (!verdicts.complete) verdicts.notes.emplace_back("The recording is of an unfinished run.");
  const LookUp look_up = [&](const Config&, const std::vector<std::size_t>& rows) -> search::Outcome {
    if (rows.front() < candidates.size()) return add_replayed(verdicts, std::move(candidates[rows.front()]));
    add_excluded(verdicts, excluded[rows.front() - candidates.size()]);
    return std::nullopt;
  };
  search_rows(columns_of(candidates, excluded), candidates.size() + excluded.size(), options, look_up, origin);
  return verdicts;
}

}  // namespace

Verdicts replay(const std::filesystem::path& recording, const search::Options& options) {
  const std::filesystem::path file = is_directory(recording) ? recording / "verdicts.json" : recording;
  const std::string origin = file.string();
  const std::string text = interchange::read_results_text(file);
  // Only JSON shows by itself that it was cut short, so a table is read again without that leniency.
  Verdicts verdicts = opens_json_object(text)
                          ? replay_results(interchange::parse_results(text, origin), origin, options)
                          : replay_table(read_text(file, kMaxTableBytes), origin, options);
  verdicts.search = SearchInfo{std::string(to_string(options.strategy)), options.evals, options.seed};
  verdicts.replayed = true;
  verdicts.complete = true;
  verdicts.budget_exhausted = false;
  verdicts.shard.reset();
  verdicts.merged_shards = 0;
  const auto has_score = [&](const Verdict& one) { return score(one, verdicts.objective).has_value(); };
  if (verdicts.objective != kTimeMetric && std::ranges::none_of(verdicts.candidates, has_score)) {
    verdicts.notes.push_back(
        fmt::format("None that the search found has {}, so this ranking is by time.", verdicts.objective));
    verdicts.objective = kTimeMetric;
  }
  // The recorded winner was raced against the others, so it stays the winner if the search found it.
  rank(verdicts, std::exchange(verdicts.best, std::nullopt));
  return verdicts;
}

}  // namespace ptxtune::tune
