#include <algorithm>
#include <set>
#include <utility>

#include "search/pool.hpp"
#include "search/scores.hpp"
#include "search/strategy.hpp"

namespace ptxtune::search {
namespace {

/// Outcomes to wait for before the model takes over from random points.
constexpr std::size_t kFirstOutcomes = 4;
/// Up to this many, each outcome moves the scale of the scores so far that the trends of a prior must be set anew.
constexpr std::size_t kUnsettledOutcomes = 7;
/// In deviations of the scores. Asking for a clear gain keeps the search from polishing dimensions that do not matter.
constexpr float kMargin = 0.3F;
/// In deviations of a prediction: how much less promising a point may be, and yet come first for being compiled.
constexpr float kCompiledSlack = 0.3F;
/// The process costs the cube of the points that it learns from. Past this many it takes a selection, and learns only
/// when it is refitted.
constexpr std::size_t kMostLearned = 320;
constexpr std::size_t kMostSupposed = 48;
constexpr std::size_t kRandomCandidates = 2'048;
constexpr std::size_t kMostCandidates = 16'384;
/// The best points so far, whose neighbours are always candidates.
constexpr std::size_t kLeaders = 8;
constexpr int kMostClimbs = 4;

class ModelStrategy : public Strategy {
 public:
  ModelStrategy(const space::Space& space, std::uint64_t seed, Prior prior)
      : space_(space), prior_(std::move(prior)), random_(space, seed), rng_(~seed), covariance_(prior_.features()) {}

  std::optional<space::Point> propose(const History& history) override {
    const std::vector<space::Point>& favourites = prior_.favourites();
    if (favourites.empty() && history.finished().size() < kFirstOutcomes) return random_.propose(history);
    if (!favourites.empty() && !history.has(favourites.front())) return favourites.front();
    if (is_stale(history)) refit(history);
    learn(history);
    suppose_pending(history);
    std::optional<space::Point> choice = pool_->most_promising(kMargin, history);
    const int climbs = is_young(history) ? kMostClimbs : 0;
    for (int i = 0; i < climbs && choice && explore_around(*choice, history); ++i)
      choice = pool_->most_promising(kMargin, history);
    if (!choice) return random_.propose(history);
    pool_->offer(history.compiled(), history);
    return pool_->compiled_instead(*choice, kMargin, kCompiledSlack, history);
  }

  [[nodiscard]] std::vector<space::Point> likely(const History& history, std::size_t count) const override {
    if (pool_) return pool_->leading(count, kMargin, history);
    if (prior_.favourites().empty()) return random_.upcoming(history, count);
    std::vector<space::Point> points;
    for (const space::Point& point : prior_.favourites())
      if (points.size() < count && !history.has(point)) points.push_back(point);
    return points;
  }

 private:
  static bool is_young(const History& history) { return history.finished().size() < kMostLearned; }

  [[nodiscard]] bool is_stale(const History& history) const {
    if (!pool_ || history.size() >= refit_at_ || pool_->size() > kMostCandidates + history.size() / 4) return true;
    const std::size_t outcomes = history.finished().size();
    return !prior_.empty() && outcomes != outcomes_seen_ && outcomes_seen_ < kUnsettledOutcomes;
  }

  /// All finished trials, or else the best, and of the rest the latest and some at random.
  std::vector<std::size_t> selection(const History& history) {
    const std::vector<std::size_t>& finished = history.finished();
    if (is_young(history)) return finished;
    const std::vector<std::size_t> best = ranked(history, finished);
    std::set<std::size_t> chosen(best.begin(), best.begin() + kMostLearned / 4);
    for (auto latest = finished.rbegin(); chosen.size() < kMostLearned / 2; ++latest) chosen.insert(*latest);
    while (chosen.size() < kMostLearned) chosen.insert(finished[rng_.below(finished.size())]);
    return {chosen.begin(), chosen.end()};
  }

  void refit(const History& history) {
    const std::size_t interval = std::max<std::size_t>(4, history.size() / (is_young(history) ? 6 : 10));
    refit_at_ = history.size() + interval;
    learned_ = selection(history);
    outcomes_seen_ = history.finished().size();
    std::vector<space::Point> points;
    points.reserve(learned_.size());
    for (const std::size_t trial : learned_) points.push_back(prior_.hinted(history[trial].point));
    const std::vector<float> scores = prior_.scores(history, learned_);
    covariance_.trends = prior_.trends(history, learned_);
    if (points.size() >= kFirstOutcomes) fit(covariance_, prior_.features(), points, scores, is_young(history) ? 8 : 2);

    most_learned_ = std::min(learned_.size() + interval + history.pending().size(), kMostLearned);
    pool_.emplace(Surrogate(prior_.features(), covariance_, most_learned_ + kMostSupposed), prior_);
    for (const space::Point& point : points) pool_->surrogate().observe(point);
    pool_->surrogate().set_scores(scores);
    supposed_up_to_ = 0;
    pool_->offer(prior_.favourites(), history);
    pool_->offer(random_.preview(kRandomCandidates + interval), history);
    explore_around_leaders(history);
  }

  void learn(const History& history) {
    const std::size_t before = learned_.size();
    for (; outcomes_seen_ < history.finished().size() && learned_.size() < most_learned_; ++outcomes_seen_) {
      learned_.push_back(history.finished()[outcomes_seen_]);
      pool_->surrogate().observe(prior_.hinted(history[learned_.back()].point));
    }
    if (learned_.size() == before) return;
    pool_->surrogate().set_scores(prior_.scores(history, learned_));
    supposed_up_to_ = 0;
    explore_around_leaders(history);
  }

  void suppose_pending(const History& history) {
    auto trial = history.pending().lower_bound(supposed_up_to_);
    for (; trial != history.pending().end() && !pool_->surrogate().full(); ++trial)
      pool_->surrogate().suppose(prior_.hinted(history[*trial].point));
    supposed_up_to_ = history.size();
  }

  void explore_around_leaders(const History& history) {
    const std::vector<std::size_t> best = ranked(history, learned_);
    for (std::size_t i = 0; i < std::min(kLeaders, best.size()); ++i) explore_around(history[best[i]].point, history);
  }

  /// Offers the neighbours of a point. Where constraints tie dimensions together no single change is legal, so it also
  /// offers some changes with the repairs that they need.
  bool explore_around(const space::Point& centre, const History& history) {
    if (!pool_->mark_explored(centre)) return false;
    std::vector<space::Point> near = space_.neighbours(centre);
    for (std::size_t d = 0; d < centre.size(); ++d) {
      for (const std::uint32_t index : {centre[d] - 1, centre[d] + 1}) {
        if (index >= space_.dimensions()[d].values.size()) continue;
        space::Point moved = centre;
        moved[d] = index;
        if (space_.contains(moved)) continue;
        if (std::optional<space::Point> repaired = space_.repair(moved, d, rng_)) near.push_back(std::move(*repaired));
      }
    }
    pool_->offer(near, history);
    return true;
  }

  space::Space space_;
  Prior prior_;
  RandomStrategy random_;
  space::Rng rng_;
  Covariance covariance_;
  std::optional<Pool> pool_;
  std::vector<std::size_t> learned_;  ///< The trials that the pool's surrogate has observed.
  std::size_t most_learned_ = 0;
  std::size_t outcomes_seen_ = 0;
  std::size_t supposed_up_to_ = 0;
  std::size_t refit_at_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_model_strategy(const space::Space& space, std::uint64_t seed, Prior prior) {
  return std::make_unique<ModelStrategy>(space, seed, std::move(prior));
}

}  // namespace ptxtune::search
