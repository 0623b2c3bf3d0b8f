#include "search/prior.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>
#include <utility>

#include "search/favourites.hpp"
#include "search/scores.hpp"

namespace ptxtune::search {
namespace {

constexpr std::size_t kFavouritesOfARun = 256;
/// Bounds the memory of a long search in a large space.
constexpr std::size_t kMostHintedPoints = 65'536;
/// A point holds indexes, so a merit is rounded to one of this many steps. They are finer than the noise of a
/// measurement.
constexpr std::uint32_t kMeritSteps = 4'095;

/// The mean merit is expected to matter as much as the order of one dimension's values.
constexpr float kMeanHintWeight = 1.0F;
/// So are the single runs, all together.
constexpr float kRunHintsWeight = 1.0F;
/// The merit that is expected now for each unit of earlier mean merit. A gain seldom carries over whole.
constexpr float kCarryOver = 0.8F;
/// The deviation of that slope. A few results that disagree can bring it to 0.
constexpr float kCarryOverDeviation = 0.4F;
/// The same for the single runs together. Their slopes start at 0, and shift the trust from one run to another.
constexpr float kRunSlopesDeviation = 0.4F;

/// The deviation of merits that is assumed before any result, and the number of results that this counts as.
constexpr double kUsualSpread = 0.15;
constexpr double kUsualSpreadResults = 2;

std::uint32_t merit_step(float merit) { return static_cast<std::uint32_t>(std::lround(merit * kMeritSteps)); }

/// The deviation of some merits.
struct MeritSpread {
  float seen = 0;
  float believed = 0;  ///< Drawn towards the usual one. Never 0.
};

MeritSpread merit_spread(const std::vector<double>& merits) {
  const auto count = static_cast<double>(merits.size());
  double mean = 0;
  for (const double merit : merits) mean += merit / count;
  double squares = 0;
  for (const double merit : merits) squares += (merit - mean) * (merit - mean);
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
  add_hint(kMeanHintWeight);
  for (Translation& run : runs) {
    maps_.push_back(std::make_unique<MeritMap>(space.dimensions(), std::move(run)));
    add_hint(kRunHintsWeight / static_cast<float>(runs.size()));
  }
  choose_favourites(space, rng);
}

void Prior::add_hint(float usual_weight) {
  Feature hint{hinted_size(), {}, usual_weight};
  for (std::uint32_t step = 0; step <= kMeritSteps; ++step)
    hint.coordinates.push_back(static_cast<float>(step) / kMeritSteps);
  features_.push_back(std::move(hint));
}

void Prior::choose_favourites(const space::Space& space, space::Rng& rng) {
  std::set<std::pair<std::uint32_t, space::Point>> by_merit;
  for (const std::unique_ptr<MeritMap>& map : maps_)
    for (const space::Point& point : best_legal(space, map->run(), kFavouritesOfARun, rng))
      by_merit.emplace(kMeritSteps - hinted(point)[dimensions_], point);
  for (const auto& entry : by_merit) favourites_.push_back(entry.second);
}

space::Point Prior::hinted(const space::Point& point) {
  if (empty()) return point;
  if (hinted_.size() == kMostHintedPoints) hinted_.clear();
  const auto [place, added] = hinted_.try_emplace(point, point);
  space::Point& longer = place->second;
  if (!added) return longer;
  longer.push_back(0);
  float sum = 0;
  for (const std::unique_ptr<MeritMap>& map : maps_) {
    const float merit = map->merit(point);
    sum += merit;
    longer.push_back(merit_step(merit));
  }
  longer[dimensions_] = merit_step(sum / static_cast<float>(maps_.size()));
  return longer;
}

std::vector<float> Prior::scores(const std::vector<double>& merits) const {
  std::vector<float> scores = scores_of(merits);
  if (empty()) return scores;
  const MeritSpread spread = merit_spread(merits);
  for (float& score : scores) score *= spread.seen / spread.believed;
  return scores;
}

std::vector<Trend> Prior::trends(const std::vector<double>& merits, std::vector<space::Point> anchors) {
  if (empty()) return {};
  // Scores have a mean of 0, so each trend passes through the mean hint of the results.
  if (anchors.empty() && !favourites_.empty()) anchors.push_back(hinted(favourites_.front()));

  const float unit = merit_spread(merits).believed;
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
