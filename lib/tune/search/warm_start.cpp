#include "search/warm_start.hpp"

#include <utility>

#include "search/favourites.hpp"
#include "search/long_shot.hpp"
#include "search/pattern.hpp"
#include "search/prior.hpp"
#include "search/translation.hpp"

namespace ptxtune::search {

std::unique_ptr<Strategy> make_warm_strategy(const space::Space& space, std::uint64_t seed,
                                             const std::vector<Earlier>& earlier) {
  space::Rng rng(seed);
  std::vector<Translation> patterned;
  std::vector<space::Point> shots;
  for (const Earlier& results : earlier) {
    Translation run = translate(space.dimensions(), results);
    if (run.points.empty()) continue;
    if (!lacks_pattern(run)) {
      patterned.push_back(std::move(run));
    } else if (shots.empty()) {
      shots = fastest_legal(space, run, 1, rng);
    }
  }
  std::unique_ptr<Strategy> model = make_model_strategy(space, seed, Prior(space, std::move(patterned), rng));
  if (shots.empty()) return model;
  return std::make_unique<LongShotStrategy>(shots.front(), std::move(model));
}

}  // namespace ptxtune::search
