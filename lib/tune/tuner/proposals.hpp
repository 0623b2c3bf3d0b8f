#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "search/sweep_search.hpp"
#include "tuner/search_journal.hpp"
#include "tuner/tune.hpp"

namespace ptxtune::tune {

/// The cells that a run tries: what the search proposes, after those of an earlier run of the same search.
class Proposals {
 public:
  /// Throws InputError for an exhaustive search that has no limit and does not fit in a plan.
  Proposals(const spec::Problems& problems, const Options& options);

  /// True when outcomes change what is proposed.
  [[nodiscard]] bool learns() const { return search_options_.strategy == search::StrategyKind::kModel; }
  /// How many there will be, where that is known.
  [[nodiscard]] std::optional<std::uint64_t> total() const { return total_; }

  /// True when an earlier run left a journal; then identify() must come before ask().
  [[nodiscard]] bool may_resume() const;
  /// For each problem, what stands for its code, data and settings.
  void identify(const std::vector<std::string>& setups);
  /// How many of the first proposals repeat an earlier run's.
  [[nodiscard]] std::uint64_t resumed() const { return resumed_; }

  /// As many as keep `jobs` compilers and the runner busy. Without `exploring`, a sweep's model only rounds off.
  std::vector<search::Cell> ask(unsigned jobs, bool exploring);
  /// True when there will be no more.
  [[nodiscard]] bool finished() const { return finished_; }
  /// True when it was made to round off.
  [[nodiscard]] bool was_hurried() const { return hurried_; }
  /// Notes that `cell` goes to the runner. Comes after identify().
  void record(const search::Cell& cell);
  void tell(const search::Cell& cell, search::Outcome outcome);
  [[nodiscard]] std::uint64_t answered() const { return answered_; }

 private:
  [[nodiscard]] bool is_sweep() const { return problems_.size() > 1; }
  [[nodiscard]] std::uint64_t width(unsigned jobs) const;
  [[nodiscard]] search::Reach reach_after_earlier_sweep() const;
  void start_search(unsigned jobs);

  const spec::Problems& problems_;
  const Options& options_;
  search::Options search_options_;
  std::optional<std::uint64_t> total_;
  std::vector<std::filesystem::path> journal_paths_;
  std::deque<SearchJournal> journals_;
  search::Reach reach_after_earlier_;
  search::Reach reach_ = search::Reach::kExplore;
  std::unique_ptr<search::SweepSearch> search_;
  std::uint64_t resumed_ = 0;
  std::uint64_t proposed_ = 0;
  std::uint64_t answered_ = 0;
  bool finished_ = false;
  bool hurried_ = false;
};

}  // namespace ptxtune::tune
