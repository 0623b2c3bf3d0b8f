#include "search/blind_search.hpp"

#include <deque>
#include <set>
#include <utility>

#include "search/walk.hpp"

namespace ptxtune::search {
namespace {

class BlindSearch final : public Search {
 public:
  BlindSearch(std::vector<SweptSpace> spaces, const Options& options)
      : spaces_(std::move(spaces)),
        is_random_(options.strategy == StrategyKind::kRandom),
        // Where they may not get to everything, all problems try the same, so that few configurations are compiled.
        share_(options.evals || is_random_),
        evals_(options.evals.value_or(UINT64_MAX)) {
    for (const SweptSpace& own : spaces_) {
      if (!share_) own.space.require_listable();
      Turn& turn = turns_.emplace_back(Turn{.problem = turns_.size()});
      if (is_random_)
        turn.walk = std::make_unique<RandomWalk>(own.space, options.seed);
      else
        turn.walk = std::make_unique<OrderedWalk>(own.space);
    }
  }

  std::vector<Cell> ask(std::size_t room, Reach /*reach*/) override {
    while (ready_.size() < room && !turns_.empty() && shared_.size() < evals_) take_turn();
    std::vector<Cell> cells;
    for (; cells.size() < room && !ready_.empty(); ready_.pop_front()) cells.push_back(std::move(ready_.front()));
    return cells;
  }

  void tell(const Cell& /*cell*/, Outcome /*outcome*/) override {}
  [[nodiscard]] std::vector<Cell> likely(std::size_t /*count*/) const override { return {}; }
  void note_compiled(const Cell& /*cell*/) override {}

  [[nodiscard]] bool finished() const override {
    return ready_.empty() && (turns_.empty() || shared_.size() == evals_);
  }

 private:
  struct Turn {
    std::size_t problem = 0;
    std::unique_ptr<Walk> walk;
    std::size_t firsts = 0;  ///< How many of SweptSpace::first it has seen.
    PointSet taken;
  };

  std::optional<space::Point> next(Turn& turn) const {
    const SweptSpace& own = spaces_[turn.problem];
    while (turn.firsts < own.first.size()) {
      std::optional<space::Point> point = own.space.locate(own.first[turn.firsts++]);
      if (point && turn.taken.insert(*point).second) return point;
    }
    std::optional<space::Point> point = turn.walk->next(turn.taken);
    if (point && is_random_) turn.taken.insert(*point);
    return point;
  }

  void take_turn() {
    Turn turn = std::move(turns_.front());
    turns_.pop_front();
    std::optional<space::Point> point = next(turn);
    if (!point) return;
    Config config = spaces_[turn.problem].space.config(*point);
    if (!share_) {
      ready_.push_back({turn.problem, std::move(config)});
    } else if (shared_.insert(config).second) {
      for (std::size_t p = 0; p < spaces_.size(); ++p) {
        if (p == turn.problem || spaces_[p].space.locate(config)) ready_.push_back({p, config});
      }
    }
    turns_.push_back(std::move(turn));
  }

  std::vector<SweptSpace> spaces_;
  bool is_random_;
  bool share_;
  std::uint64_t evals_;
  std::deque<Turn> turns_;  ///< Of the problems whose walks go on.
  std::deque<Cell> ready_;
  std::set<Config> shared_;
};

}  // namespace

std::unique_ptr<Search> make_blind_search(std::vector<SweptSpace> spaces, const Options& options) {
  return std::make_unique<BlindSearch>(std::move(spaces), options);
}

}  // namespace ptxtune::search
