#include "search/favourites.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

namespace ptxtune::search {
namespace {

/// A constraint may allow only some values of a new dimension beside a result's own.
constexpr int kCompletionTries = 16;

std::optional<space::Point> legal_completion(const space::Space& space, const std::vector<bool>& covers,
                                             space::Point point, space::Rng& rng) {
  const bool is_whole = std::find(covers.begin(), covers.end(), false) == covers.end();
  for (int i = 0; i < (is_whole ? 1 : kCompletionTries); ++i) {
    for (std::size_t d = 0; d < point.size(); ++d)
      if (!covers[d]) point[d] = static_cast<std::uint32_t>(rng.below(space.dimensions()[d].values.size()));
    if (space.contains(point)) return point;
  }
  return std::nullopt;
}

}  // namespace

std::vector<space::Point> best_legal(const space::Space& space, const Translation& run, std::size_t count,
                                     space::Rng& rng) {
  std::vector<space::Point> points;
  for (const EarlierPoint& result : run.points) {
    if (points.size() == count || result.merit == 0) break;
    if (std::optional<space::Point> point = legal_completion(space, run.covers, result.point, rng))
      points.push_back(std::move(*point));
  }
  return points;
}

}  // namespace ptxtune::search
