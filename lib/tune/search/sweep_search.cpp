#include "search/sweep_search.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "search/guide.hpp"
#include "search/sweep_model.hpp"

namespace ptxtune::search {
namespace {

/// A Search for each problem; they take turns.
class SearchesInTurn final : public SweepSearch {
 public:
  SearchesInTurn(std::vector<SweptSpace> spaces, Options options)
      : spaces_(std::move(spaces)),
        learns_(options.strategy == StrategyKind::kModel),
        // Where they may not get to everything, all problems try the same, so that few configurations are compiled.
        share_(spaces_.size() > 1 && (options.evals || options.strategy == StrategyKind::kRandom)),
        evals_(options.evals.value_or(UINT64_MAX)) {
    for (std::size_t p = 0; p < spaces_.size(); ++p) {
      options.first = spaces_[p].first;
      // The model does not know which earlier run is of which problem.
      const std::vector<Earlier> same = runs_at(spaces_[p].problem, options.earlier);
      if (learns_ && same.size() < options.earlier.size())
        std::ranges::move(best_first(spaces_[p].space, same, 1), std::back_inserter(options.first));
      searches_.emplace_back(spaces_[p].space, options);
      turns_.push_back(p);
    }
  }

  std::vector<Cell> ask(std::size_t room, Reach /*reach*/) override {
    while (ready_.size() < room && !turns_.empty() && shared_.size() < evals_) take_turn();
    std::vector<Cell> cells;
    for (; cells.size() < room && !ready_.empty(); ready_.pop_front()) cells.push_back(std::move(ready_.front()));
    return cells;
  }

  void tell(const Cell& cell, Outcome outcome) override {
    if (learns_) searches_[cell.problem].tell(cell.config, outcome);
  }

  [[nodiscard]] std::vector<Cell> likely(std::size_t count) const override {
    std::vector<Cell> cells;
    for (Config& config : searches_.front().likely(count)) cells.push_back({0, std::move(config)});
    return cells;
  }

  void note_compiled(const Cell& cell) override { searches_[cell.problem].note_compiled(cell.config); }

  [[nodiscard]] bool finished() const override {
    return ready_.empty() && (turns_.empty() || shared_.size() == evals_);
  }

 private:
  void take_turn() {
    const std::size_t problem = turns_.front();
    turns_.pop_front();
    for (Config& config : searches_[problem].ask(1)) {
      turns_.push_back(problem);
      if (!share_) {
        ready_.push_back({problem, std::move(config)});
      } else if (shared_.insert(config).second) {
        for (std::size_t p = 0; p < spaces_.size(); ++p) {
          if (spaces_[p].space.locate(config)) ready_.push_back({p, config});
        }
      }
    }
  }

  std::vector<SweptSpace> spaces_;
  bool learns_;
  bool share_;
  std::uint64_t evals_;
  std::deque<Search> searches_;
  std::deque<std::size_t> turns_;  ///< The problems whose searches go on.
  std::deque<Cell> ready_;
  std::set<Config> shared_;
};

}  // namespace

std::unique_ptr<SweepSearch> make_sweep_search(std::vector<SweptSpace> spaces, const Options& options,
                                               const Selection& selection, unsigned compilers) {
  if (spaces.size() > 1 && options.strategy == StrategyKind::kModel)
    return make_sweep_model(std::move(spaces), options, selection, compilers);
  return std::make_unique<SearchesInTurn>(std::move(spaces), options);
}

}  // namespace ptxtune::search
