#include "search/sweep_forecast.hpp"

#include <algorithm>
#include <utility>

namespace ptxtune::search {
namespace {

/// The process costs the cube of this, and is made anew for every proposal.
constexpr std::size_t kMostTelling = 128;
constexpr std::size_t kFewestToFit = 12;
constexpr int kFitSteps = 8;
/// A win by less than this score is no reason for a try.
constexpr float kForecastMargin = 0.15F;
/// The hopeful forecast lies this many standard deviations above the mean.
constexpr float kHope = 0.5F;
constexpr float kUsualSpeed = 0.6F;
constexpr float kSpeedDeviation = 0.25F;

/// Lower is better, and the variance is near 1.
float score_of_speed(double speed) { return (kUsualSpeed - static_cast<float>(speed)) / kSpeedDeviation; }
float speed_of_score(float score) { return std::max(kUsualSpeed - kSpeedDeviation * score, 0.0F); }

std::vector<Feature> features_with_constants(const Ledger& ledger, std::size_t problem) {
  std::vector<Dimension> all = ledger.spaces()[problem].space.dimensions();
  all.insert(all.end(), ledger.grid().axes().begin(), ledger.grid().axes().end());
  return features_of(all);
}

}  // namespace

Forecast::Forecast(const Ledger& ledger, std::size_t problem)
    : ledger_(ledger), problem_(problem), features_(features_with_constants(ledger, problem)), covariance_(features_) {}

space::Point Forecast::extended(space::Point point, std::size_t at) const {
  const std::vector<std::uint32_t>& place = ledger_.grid().place(at);
  point.insert(point.end(), place.begin(), place.end());
  return point;
}

/// Those of the nearest problems.
std::vector<Ledger::Place> Forecast::most_telling() const {
  std::vector<std::pair<std::size_t, std::size_t>> order;
  for (std::size_t i = 0; i < ledger_.done().size(); ++i) {
    const Ledger::Place place = ledger_.done()[i];
    if (ledger_[{place.row, problem_}].state == Ledger::State::kIllegal) continue;
    order.emplace_back(ledger_.grid().distance(problem_, place.problem), i);
  }
  std::ranges::sort(order);
  std::vector<Ledger::Place> places;
  for (std::size_t i = 0; i < std::min(order.size(), kMostTelling); ++i)
    places.push_back(ledger_.done()[order[i].second]);
  return places;
}

std::vector<Forecast::Prospect> Forecast::of(const std::vector<const space::Point*>& points,
                                             const std::vector<Ledger::Place>& pending) {
  std::vector<space::Point> known;
  std::vector<float> scores;
  for (const Ledger::Place place : most_telling()) {
    known.push_back(extended(ledger_[{place.row, problem_}].point, place.problem));
    scores.push_back(score_of_speed(ledger_.speed(place)));
  }
  if (known.size() >= kFewestToFit && ledger_.done().size() >= fit_at_) {
    fit(covariance_, features_, known, scores, kFitSteps);
    fit_at_ = ledger_.done().size() * 3 / 2;
  }
  std::vector<space::Point> supposed;
  for (const Ledger::Place place : pending) {
    const Ledger::Entry& here = ledger_[{place.row, problem_}];
    if (here.state != Ledger::State::kIllegal && ledger_.grid().distance(problem_, place.problem) <= 1)
      supposed.push_back(extended(here.point, place.problem));
  }

  Surrogate surrogate(features_, covariance_, known.size() + supposed.size() + 1);
  for (const space::Point& point : known) surrogate.observe(point);
  if (!scores.empty()) surrogate.set_scores(scores);
  for (const space::Point& point : supposed) surrogate.suppose(point);
  const float clear_win = score_of_speed(1) - kForecastMargin;
  std::vector<Prospect> prospects;
  for (const space::Point* point : points) {
    surrogate.add_candidate(extended(*point, problem_));
    const float mean = surrogate.mean(prospects.size());
    const float deviation = surrogate.deviation(prospects.size());
    prospects.push_back({(mean - clear_win) / deviation, speed_of_score(mean - kHope * deviation)});
  }
  return prospects;
}

}  // namespace ptxtune::search
