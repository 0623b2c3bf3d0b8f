#include "search/forecast.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <span>

namespace ptxtune::search {
namespace {

/// Outcomes to wait for before the model takes over from random points.
constexpr std::size_t kFirstOutcomes = 4;
/// Up to this many, each outcome moves the scale of the scores so far that the trends of a prior must be set anew.
constexpr std::size_t kUnsettledOutcomes = 7;
/// The process costs the cube of the points that it learns from. Past this many it takes a selection, and learns only
/// when it is refitted.
constexpr std::size_t kMostLearned = 320;
/// Other problems' results make a problem's own up to this many.
constexpr std::size_t kMostWithBorrowed = 128;
constexpr std::size_t kMostSupposed = 48;
/// Over all problems.
constexpr std::size_t kRandomCandidates = 2'048;
constexpr std::size_t kMostCandidates = 16'384;
/// The best points so far, whose neighbours are always candidates.
constexpr std::size_t kLeaders = 8;
constexpr int kMostClimbs = 4;
/// The hopeful forecast is this many deviations better than the mean.
constexpr float kHope = 0.5F;

std::vector<Feature> features_with_axes(const Prior& prior, const ProblemGrid& grid) {
  std::vector<Feature> features = prior.features();
  for (Feature& axis : features_of(grid.axes())) {
    axis.dimension += prior.hinted_size();
    features.push_back(std::move(axis));
  }
  return features;
}

}  // namespace

Forecast::Forecast(const Ledger& ledger, std::size_t problem, std::uint64_t seed, Prior prior)
    : ledger_(ledger),
      problem_(problem),
      prior_(std::move(prior)),
      features_(features_with_axes(prior_, ledger.grid())),
      random_(space(), seed, ledger.spaces().size()),
      rng_(~seed),
      covariance_(features_) {}

bool Forecast::update() {
  // Among several problems, predictions spread the first tries over the space, which serves them better than chance.
  const bool starts_at_random = prior_.favourites().empty() && ledger_.spaces().size() == 1;
  if (starts_at_random && column().done.size() < kFirstOutcomes) return false;
  if (is_stale()) refit();
  learn();
  suppose_pending();
  return true;
}

float Forecast::doubts(const space::Point& point) { return pool_->doubts(pool_->candidate(point)); }

double Forecast::hopeful_merit(const space::Point& point) {
  const std::size_t candidate = pool_->candidate(point);
  const float score = pool_->surrogate().mean(candidate) - kHope * pool_->surrogate().deviation(candidate);
  const auto worse = std::ranges::upper_bound(merit_by_score_, score, {}, &std::pair<float, double>::first);
  if (worse == merit_by_score_.begin()) return 1;
  const auto [better_score, better_merit] = *std::prev(worse);
  if (worse == merit_by_score_.end()) return better_merit;
  return better_merit + (worse->second - better_merit) * (score - better_score) / (worse->first - better_score);
}

std::optional<space::Point> Forecast::most_promising() {
  std::optional<space::Point> choice = pool_->most_promising(column().spent);
  const int climbs = is_young() ? kMostClimbs : 0;
  for (int i = 0; i < climbs && choice && explore_around(*choice); ++i) choice = pool_->most_promising(column().spent);
  return choice ? choice : at_random();
}

std::vector<space::Point> Forecast::likely(std::size_t count) const {
  if (pool_) return pool_->leading(column().spent, count);
  if (prior_.favourites().empty()) return random_.upcoming(column().spent, count);
  std::vector<space::Point> points;
  for (const space::Point& point : prior_.favourites())
    if (points.size() < count && !column().spent.contains(point)) points.push_back(point);
  return points;
}

bool Forecast::is_young() const { return column().done.size() < kMostLearned; }

bool Forecast::is_stale() const {
  if (!pool_ || proposed() >= refit_at_ || pool_->size() > kMostCandidates + ledger_.rows().size() / 4) return true;
  return !prior_.empty() && ledger_.done().size() != outcomes_seen_ && outcomes_seen_ < kUnsettledOutcomes;
}

bool Forecast::is_near(Place place, std::size_t steps) const {
  return ledger_[{place.row, problem_}].state != Ledger::State::kIllegal &&
         ledger_.grid().distance(problem_, place.problem) <= steps;
}

std::size_t Forecast::proposed() const {
  std::size_t count = 0;
  for (std::size_t p = 0; p < ledger_.spaces().size(); ++p)
    if (ledger_.grid().distance(problem_, p) <= radius_) count += ledger_.column(p).proposed;
  return count;
}

space::Point Forecast::extended(const space::Point& point, std::size_t at) {
  space::Point longer = prior_.hinted(point);
  std::ranges::copy(ledger_.grid().place(at), std::back_inserter(longer));
  return longer;
}

std::vector<double> Forecast::merits() const {
  std::vector<double> merits;
  merits.reserve(learned_.size());
  for (const Place place : learned_) merits.push_back(ledger_.merit(place));
  return merits;
}

/// All of this problem's results, or else the best, and of the rest the latest and some at random.
std::vector<Ledger::Place> Forecast::own_selection() {
  const std::vector<Place>& done = column().done;
  if (is_young()) return done;
  std::set<std::size_t> rows;
  for (auto best = ledger_.ranked(done); const Place place : std::span(best).first(kMostLearned / 4))
    rows.insert(place.row);
  for (auto latest = done.rbegin(); rows.size() < kMostLearned / 2; ++latest) rows.insert(latest->row);
  while (rows.size() < kMostLearned) rows.insert(done[rng_.below(done.size())].row);
  std::vector<Place> places;
  places.reserve(rows.size());
  for (const std::size_t row : rows) places.push_back({row, problem_});
  return places;
}

/// Adds the results of the nearest problems.
void Forecast::borrow() {
  const auto distance = [&](Place place) { return ledger_.grid().distance(problem_, place.problem); };
  std::vector<Place> others;
  std::ranges::copy_if(ledger_.done(), std::back_inserter(others),
                       [&](Place place) { return place.problem != problem_ && is_near(place, SIZE_MAX); });
  std::ranges::stable_sort(others, {}, distance);
  for (auto other = others.begin(); other != others.end() && learned_.size() < kMostWithBorrowed; ++other)
    learned_.push_back(*other);
  radius_ = learned_.size() < kMostWithBorrowed ? SIZE_MAX : distance(learned_.back());
}

void Forecast::refit() {
  learned_ = own_selection();
  borrow();
  const std::size_t known = std::min(proposed(), column().proposed + kMostWithBorrowed);
  const std::size_t interval = std::max<std::size_t>(4, known / (is_young() ? 6 : 10));
  refit_at_ = proposed() + interval;
  outcomes_seen_ = ledger_.done().size();
  std::vector<space::Point> points;
  points.reserve(learned_.size());
  for (const Place place : learned_) points.push_back(extended(place));
  covariance_.trends = prior_.trends(merits(), points);
  // Refits come often while it borrows, and each goes on from the last.
  const int steps = is_young() && learned_.size() == column().done.size() ? 8 : 2;
  if (points.size() >= kFirstOutcomes) fit(covariance_, features_, points, prior_.scores(merits()), steps);

  most_learned_ = std::min(learned_.size() + interval + ledger_.pending().size(), kMostLearned);
  pool_.emplace(Surrogate(features_, covariance_, most_learned_ + kMostSupposed),
                [this](const space::Point& point) { return extended(point, problem_); });
  for (const space::Point& point : points) pool_->surrogate().observe(point);
  pool_->surrogate().set_scores(prior_.scores(merits()));
  pool_->offer(prior_.favourites(), column().spent);
  pool_->offer(random_.preview(kRandomCandidates / ledger_.spaces().size() + interval), column().spent);
  rescore();
}

void Forecast::learn() {
  const std::size_t before = learned_.size();
  for (; outcomes_seen_ < ledger_.done().size() && learned_.size() < most_learned_; ++outcomes_seen_) {
    const Place place = ledger_.done()[outcomes_seen_];
    if (!is_near(place, radius_)) continue;
    learned_.push_back(place);
    pool_->surrogate().observe(extended(place));
  }
  if (learned_.size() > before) rescore();
}

/// Follows a change in what it has learned.
void Forecast::rescore() {
  const std::vector<double> merits = this->merits();
  const std::vector<float> scores = prior_.scores(merits);
  pool_->surrogate().set_scores(scores);
  supposed_.clear();
  merit_by_score_.clear();
  for (std::size_t i = 0; i < scores.size(); ++i) merit_by_score_.emplace_back(scores[i], merits[i]);
  std::ranges::sort(merit_by_score_);
  std::vector<Place> leaders = ledger_.ranked(learned_);
  std::erase_if(leaders, [&](Place place) { return place.problem != problem_; });
  leaders.resize(std::min(leaders.size(), kLeaders));
  for (const Place leader : leaders) explore_around(ledger_[leader].point);
}

void Forecast::suppose_pending() {
  for (const Place place : ledger_.pending()) {
    if (pool_->surrogate().full()) return;
    if (!is_near(place, 1) || std::ranges::find(supposed_, place) != supposed_.end()) continue;
    supposed_.push_back(place);
    pool_->surrogate().suppose(extended(place));
  }
}

/// Offers the neighbours of a point. Where constraints tie dimensions together no single change is legal, so it also
/// offers some changes with the repairs that they need.
bool Forecast::explore_around(const space::Point& centre) {
  if (!pool_->mark_explored(centre)) return false;
  std::vector<space::Point> near = space().neighbours(centre);
  for (std::size_t d = 0; d < centre.size(); ++d) {
    for (const std::uint32_t index : {centre[d] - 1, centre[d] + 1}) {
      if (index >= space().dimensions()[d].values.size()) continue;
      space::Point moved = centre;
      moved[d] = index;
      if (space().contains(moved)) continue;
      if (std::optional<space::Point> repaired = space().repair(moved, d, rng_)) near.push_back(std::move(*repaired));
    }
  }
  pool_->offer(near, column().spent);
  return true;
}

}  // namespace ptxtune::search
