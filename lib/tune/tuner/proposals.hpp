#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <algorithm>
#include <functional>
#include "formats/results.hpp"
#include "search/search.hpp"
#include "tuner/options.hpp"
#include "tuner/search_journal.hpp"

namespace ptxtune::tune {

/// The cells that a run tries: what the search proposes, after those of an earlier run of the same search.
class Proposals {
 public:
  /// Throws InputError for an exhaustive search that has no limit and does not fit in a plan.
  Proposals(const spec::Problems& problems, const Options& options, const RunFiles& files);

  /// True when outcomes change what is proposed.
  [[nodiscard]] bool learns() const { return search_options_.strategy == search::StrategyKind::kModel; }
  /// How many there will be, where that is known.
  [[nodiscard]] std::optional<std::uint64_t> total() const { return total_; }

  /// True when an earlier run left a journal; then identify() must come before ask().
  [[nodiscard]] bool may_resume() const;
  /// `setup_of` gives what stands for a problem's code, data and settings.
  void identify(const std::function<std::string(std::size_t problem)>& setup_of);
  /// How many of a problem's first proposals repeat an earlier run's.
  [[nodiscard]] std::uint64_t resumed(std::size_t problem) const {
    return journals_.empty() ? 0 : journals_[problem].earlier().size();
  }

  /// As many as keep `jobs` compilers and the runner busy. Without `exploring`, a sweep's model only rounds off.
  std::vector<search::Cell> ask(unsigned jobs, bool exploring);
  /// How many of `jobs` compilers that always leaves idle.
  [[nodiscard]] std::size_t spare_compilers(unsigned jobs) const {
    return jobs - std::min<std::uint64_t>(width(jobs), jobs);
  }
  /// See search::Search.
  [[nodiscard]] std::vector<search::Cell> likely(std::size_t count) const;
  void note_compiled(const search::Cell& cell) { search_->note_compiled(cell); }
  /// True when there will be no more.
  [[nodiscard]] bool finished() const { return finished_; }
  /// True when every legal cell has been proposed.
  [[nodiscard]] bool covers_space() const;
  /// True when it was made to round off.
  [[nodiscard]] bool was_hurried() const { return hurried_; }
  /// Notes that `cell` goes to the runner. Comes after identify().
  void record(const search::Cell& cell);
  void tell(const search::Cell& cell, search::Outcome outcome);
  /// In place of tell(), for a cell that is only planned.
  void pass_over() { ++answered_; }
  [[nodiscard]] std::uint64_t answered() const { return answered_; }

 private:
  [[nodiscard]] bool is_sweep() const { return problems_.size() > 1; }
  [[nodiscard]] std::uint64_t width(unsigned jobs) const;
  [[nodiscard]] search::Reach reach_after_earlier_sweep() const;
  void start_search(unsigned jobs);

  const spec::Problems& problems_;
  const Options& options_;
  const RunFiles& files_;
  search::Options search_options_;
  std::optional<std::uint64_t> total_;
  std::deque<SearchJournal> journals_;
  search::Reach reach_after_earlier_;
  search::Reach reach_ = search::Reach::kExplore;
  std::unique_ptr<search::Search> search_;
  std::uint64_t proposed_ = 0;
  std::uint64_t answered_ = 0;
  bool finished_ = false;
  bool hurried_ = false;
};

}  // namespace ptxtune::tune
