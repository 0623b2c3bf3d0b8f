#include "search/warm_start.hpp"

#include <algorithm>
#include <utility>

#include "search/favourites.hpp"
#include "search/pattern.hpp"
#include "search/translation.hpp"

namespace ptxtune::search {
namespace {

/// Over all problems. Each run costs a feature, and a prediction for every candidate.
constexpr std::size_t kMostRuns = 32;
constexpr std::size_t kFewestRuns = 4;

bool is_at(const Earlier& run, const SweptSpace& own) { return !own.problem.empty() && run.problem == own.problem; }

/// All of them, or else those of this very problem, which know it best, and an even spread of the others.
std::vector<const Earlier*> chosen_runs(const SweptSpace& own, const std::vector<Earlier>& earlier, std::size_t most) {
  std::vector<const Earlier*> chosen;
  std::vector<const Earlier*> others;
  for (const Earlier& run : earlier) (is_at(run, own) ? chosen : others).push_back(&run);
  chosen.resize(std::min(chosen.size(), most));
  const std::size_t count = std::min(others.size(), most - chosen.size());
  for (std::size_t i = 0; i < count; ++i) chosen.push_back(others[i * others.size() / count]);
  return chosen;
}

}  // namespace

WarmStart warm_start(const SweptSpace& own, const std::vector<Earlier>& earlier, std::size_t problems,
                     std::uint64_t seed) {
  space::Rng rng(seed);
  std::vector<Translation> patterned;
  std::vector<Config> openers;
  const auto open_with_best_of = [&](const Translation& run) {
    const std::vector<space::Point> best = best_legal(own.space, run, 1, rng);
    if (!best.empty()) openers.push_back(own.space.config(best.front()));
    return !best.empty();
  };
  bool has_own = false;
  bool has_noise = false;
  for (const Earlier* results : chosen_runs(own, earlier, std::max(kMostRuns / problems, kFewestRuns))) {
    Translation run = translate(own.space.dimensions(), *results);
    if (run.points.empty()) continue;
    // The prior does not know which run is of which problem.
    if (!has_own && is_at(*results, own)) has_own = open_with_best_of(run);
    if (!lacks_pattern(run)) {
      patterned.push_back(std::move(run));
    } else if (!has_noise) {
      has_noise = open_with_best_of(run);
    }
  }
  Prior prior(own.space, std::move(patterned), rng);
  if (!prior.favourites().empty()) openers.push_back(own.space.config(prior.favourites().front()));
  return {std::move(prior), std::move(openers)};
}

}  // namespace ptxtune::search
