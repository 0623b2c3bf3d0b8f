#include "tuner/proposals.hpp"

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "base/log.hpp"

namespace ptxtune::tune {

Proposals::Proposals(const spec::Problems& problems, const Options& options, const RunFiles& files)
    : problems_(problems),
      options_(options),
      files_(files),
      search_options_(options.search),
      reach_after_earlier_(reach_after_earlier_sweep()) {
  std::optional<std::uint64_t>& evals = search_options_.evals;
  const bool limited = evals || options.run.budget_s;
  if (is_sweep()) {
    if (!limited && !learns()) total_ = planner::plannable_count(problems);
    if (limited && !evals && search_options_.strategy == search::StrategyKind::kExhaustive)
      evals = planner::kMaxPlanned;
    return;
  }
  const space::Space& space = problems.front().space;
  total_ = evals;
  if (!limited) {
    total_ = planner::plannable_count(problems);
  } else if (space.product() <= static_cast<double>(planner::kMaxPlanned)) {
    total_ = std::min(space.count(), evals.value_or(UINT64_MAX));
  } else if (evals > planner::kMaxPlanned) {
    total_ = std::min(planner::plannable_count(problems), *evals);
  } else if (!evals) {
    evals = planner::kMaxPlanned;
  }
}

/// A search that came to its own end is not taken further, so that the same command gives the same result.
search::Reach Proposals::reach_after_earlier_sweep() const {
  const std::optional<Sweep> earlier = learns() ? files_.earlier_list() : std::nullopt;
  const bool same = earlier && earlier->complete && earlier->search == options_.search_info() &&
                    options_.search.earlier.empty() &&
                    values_of(earlier->problems) == values_of(spec::sweep_plan_of(problems_).problems);
  if (!same) return search::Reach::kExplore;
  return earlier->selection == options_.run.selection ? search::Reach::kFirst : search::Reach::kTable;
}

bool Proposals::may_resume() const {
  for (std::size_t p = 0; learns() && p < problems_.size(); ++p) {
    if (fs::exists(files_.search_journal(p))) return true;
  }
  return false;
}

bool Proposals::covers_space() const { return !options_.search.evals && !(is_sweep() && learns()); }

std::vector<search::Cell> Proposals::likely(std::size_t count) const {
  return search_ && !finished_ ? search_->likely(count) : std::vector<search::Cell>{};
}

void Proposals::identify(const std::function<std::string(std::size_t problem)>& setup_of) {
  if (!learns()) return;
  std::set<Config> tried;
  bool all_resume = true;
  for (std::size_t p = 0; p < problems_.size(); ++p) {
    fs::create_directories(files_.search_journal(p).parent_path());
    const SearchJournal& journal =
        journals_.emplace_back(files_.search_journal(p), fmt::format("{} {}", setup_of(p), search_options_.seed),
                               problems_[p].spec.space, options_.run.fresh);
    tried.insert(journal.earlier().begin(), journal.earlier().end());
    all_resume = all_resume && !journal.earlier().empty();
  }
  if (!tried.empty()) log::info("resuming a search that has tried {} configurations", tried.size());
  if (all_resume) reach_ = reach_after_earlier_;
}

void Proposals::start_search(unsigned jobs) {
  std::vector<search::SweptSpace> spaces;
  for (const spec::Settled& one : problems_) {
    std::vector<Config> first = journals_.empty() ? std::vector<Config>{} : journals_[spaces.size()].earlier();
    if (one.spec.start) first.push_back(*one.spec.start);
    spaces.push_back({one.space, one.spec.problem(), one.spec.weight, std::move(first)});
  }
  search_ = search::make_search(std::move(spaces), search_options_, options_.run.selection, jobs);
}

/// How many may be without an outcome at once.
std::uint64_t Proposals::width(unsigned jobs) const {
  constexpr std::uint64_t kMostAhead = 4096;
  constexpr std::uint64_t kNarrowest = 4;
  constexpr std::uint64_t kWithTheRunner = 2;
  // Under a budget, few wait for the runner, as it may never get to them.
  if (!learns())
    return options_.run.budget_s ? (4 * std::uint64_t{jobs} + 32) * std::min<std::size_t>(problems_.size(), 4)
                                 : kMostAhead;
  if (is_sweep()) return kMostAhead;  // That model sets its own pace.
  // More would keep the compilers no busier, or leave the model too little to learn from.
  const std::uint64_t widest =
      std::min(jobs + kWithTheRunner, std::max(kNarrowest, search_options_.evals.value_or(UINT64_MAX) / 4));
  // What is compiled ahead is answered at once, and would use up evaluations before the slow ones have taught anything.
  return jobs >= widest + widest / 2 ? widest - widest / 6 : widest;
}

std::vector<search::Cell> Proposals::ask(unsigned jobs, bool exploring) {
  const std::uint64_t room = std::min(width(jobs) - (proposed_ - answered_), planner::kMaxPlanned - proposed_);
  if (finished_ || room == 0) return {};
  if (!search_) start_search(jobs);
  if (!exploring && learns() && is_sweep() && reach_ == search::Reach::kExplore) {
    reach_ = search::Reach::kTable;
    hurried_ = true;
  }
  std::vector<search::Cell> cells = search_->ask(room, reach_);
  proposed_ += cells.size();
  finished_ = search_->finished() || proposed_ == total_.value_or(planner::kMaxPlanned);
  return cells;
}

void Proposals::record(const search::Cell& cell) {
  if (!journals_.empty()) journals_[cell.problem].record(cell.config);
}

void Proposals::tell(const search::Cell& cell, search::Outcome outcome) {
  ++answered_;
  search_->tell(cell, outcome);
}

}  // namespace ptxtune::tune
