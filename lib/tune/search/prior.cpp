#include "search/prior.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <set>
#include <utility>

#include "search/favourites.hpp"
#include "search/scores.hpp"

namespace ptxtune::search {
namespace {

/// Each run costs a feature, and a prediction for every candidate.
constexpr std::size_t kMostRuns = 32;
constexpr std::size_t kFavouritesOfARun = 256;
/// Bounds the memory of a long search in a large space.
constexpr std::size_t kMostHintedPoints = 65'536;
/// A point holds indexes, so a speed is rounded to one of this many steps. They are finer than the noise of a timing.
constexpr std::uint32_t kSpeedSteps = 4'095;

/// The mean speed is expected to matter as much as the order of one dimension's values.
constexpr float kMeanHintWeight = 1.0F;
/// So are the single runs, all together.
constexpr float kRunHintsWeight = 1.0F;
/// The speed that is expected now for each unit of earlier mean speed. A gain seldom carries over whole.
constexpr float kCarryOver = 0.8F;
/// The deviation of that slope. A few results that disagree can bring it to 0.
constexpr float kCarryOverDeviation = 0.4F;
/// The same for the single runs together. Their slopes start at 0, and shift the trust from one run to another.
constexpr float kRunSlopesDeviation = 0.4F;

/// The deviation of speeds that is assumed before any result, and the number of results that this counts as.
constexpr double kUsualSpread = 0.15;
constexpr double kUsualSpreadResults = 2;

std::uint32_t speed_step(float speed) { return static_cast<std::uint32_t>(std::lround(speed * kSpeedSteps)); }

/// The deviation of the speeds of some trials, each as a share of the fastest.
struct SpeedSpread {
  float seen = 0;
  float believed = 0;  ///< Drawn towards the usual one. Never 0.
};

SpeedSpread speed_spread(const History& history, const std::vector<std::size_t>& trials) {
  double fastest = std::numeric_limits<double>::infinity();
  for (const std::size_t trial : trials) fastest = std::min(fastest, history[trial].outcome.value_or(fastest));
  const auto speed_of = [&](std::size_t trial) {
    const Outcome& time = history[trial].outcome;
    if (!time) return 0.0;
    return *time == fastest ? 1.0 : fastest / *time;
  };
  const auto count = static_cast<double>(trials.size());
  double mean = 0;
  for (const std::size_t trial : trials) mean += speed_of(trial) / count;
  double squares = 0;
  for (const std::size_t trial : trials) squares += (speed_of(trial) - mean) * (speed_of(trial) - mean);
  const double usual_squares = kUsualSpreadResults * kUsualSpread * kUsualSpread;
  return {static_cast<float>(std::sqrt(squares / std::max(count, 1.0))),
          static_cast<float>(std::sqrt((squares + usual_squares) / (count + kUsualSpreadResults)))};
}

}  // namespace

Prior::Prior(const space::Space& space, std::vector<Translation> runs, space::Rng& rng)
    : dimensions_(space.dimensions().size()),
      features_(features_of(space.dimensions())),
      first_hint_(features_.size()) {
  if (runs.empty()) return;
  const std::size_t count = std::min(runs.size(), kMostRuns);
  add_hint(kMeanHintWeight);
  for (std::size_t i = 0; i < count; ++i) {
    maps_.push_back(std::make_unique<SpeedMap>(space.dimensions(), std::move(runs[i * runs.size() / count])));
    add_hint(kRunHintsWeight / static_cast<float>(count));
  }
  choose_favourites(space, rng);
}

void Prior::add_hint(float usual_weight) {
  Feature hint{dimensions_ + features_.size() - first_hint_, {}, usual_weight};
  for (std::uint32_t step = 0; step <= kSpeedSteps; ++step)
    hint.coordinates.push_back(static_cast<float>(step) / kSpeedSteps);
  features_.push_back(std::move(hint));
}

void Prior::choose_favourites(const space::Space& space, space::Rng& rng) {
  std::set<std::pair<std::uint32_t, space::Point>> by_slowness;
  for (const std::unique_ptr<SpeedMap>& map : maps_)
    for (const space::Point& point : fastest_legal(space, map->run(), kFavouritesOfARun, rng))
      by_slowness.emplace(kSpeedSteps - hinted(point)[dimensions_], point);
  for (const auto& entry : by_slowness) favourites_.push_back(entry.second);
}

space::Point Prior::hinted(const space::Point& point) {
  if (empty()) return point;
  if (hinted_.size() == kMostHintedPoints) hinted_.clear();
  const auto [place, added] = hinted_.try_emplace(point, point);
  space::Point& longer = place->second;
  if (!added) return longer;
  longer.push_back(0);
  float sum = 0;
  for (const std::unique_ptr<SpeedMap>& map : maps_) {
    const float speed = map->speed(point);
    sum += speed;
    longer.push_back(speed_step(speed));
  }
  longer[dimensions_] = speed_step(sum / static_cast<float>(maps_.size()));
  return longer;
}

std::vector<float> Prior::scores(const History& history, const std::vector<std::size_t>& trials) const {
  std::vector<float> scores = scores_of(history, trials);
  if (empty()) return scores;
  const SpeedSpread spread = speed_spread(history, trials);
  for (float& score : scores) score *= spread.seen / spread.believed;
  return scores;
}

std::vector<Trend> Prior::trends(const History& history, const std::vector<std::size_t>& trials) {
  if (empty()) return {};
  // Scores have a mean of 0, so each trend passes through the mean hint of the trials.
  std::vector<space::Point> anchors;
  anchors.reserve(trials.size());
  for (const std::size_t trial : trials) anchors.push_back(hinted(history[trial].point));
  if (anchors.empty() && !favourites_.empty()) anchors.push_back(hinted(favourites_.front()));

  const float unit = speed_spread(history, trials).believed;
  // The hint of a single run is the mean itself.
  const float run_deviation = maps_.size() == 1 ? 0 : kRunSlopesDeviation / std::sqrt(static_cast<float>(maps_.size()));
  std::vector<Trend> trends;
  for (std::size_t f = first_hint_; f < features_.size(); ++f) {
    const bool is_mean = f == first_hint_;
    const float deviation = (is_mean ? kCarryOverDeviation : run_deviation) / unit;
    Trend trend{.feature = f, .slope = is_mean ? -kCarryOver / unit : 0, .doubt = deviation * deviation};
    for (const space::Point& anchor : anchors)
      trend.centre += features_[f].coordinates[anchor[features_[f].dimension]] / static_cast<float>(anchors.size());
    trends.push_back(trend);
  }
  return trends;
}

}  // namespace ptxtune::search
