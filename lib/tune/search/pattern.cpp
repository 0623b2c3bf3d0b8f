#include "search/pattern.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <unordered_map>

namespace ptxtune::search {
namespace {

/// With fewer pairs, chance could hide a real pattern.
constexpr std::size_t kFewestPairs = 100;
/// Of the ranks of neighbours. Recorded kernels have 0.6 and more, and noise has next to 0.
constexpr double kLeastCorrelation = 0.15;

using Ranks = std::unordered_map<space::Point, double, space::PointHash>;

/// Of the results that worked, from -1/2 to 1/2. Equal merits share a rank.
Ranks centred_ranks(const std::vector<EarlierPoint>& best_first) {
  const auto begin = best_first.begin();
  const auto end = std::find_if(begin, best_first.end(), [](const EarlierPoint& row) { return row.merit == 0; });
  const auto better = [](const EarlierPoint& a, const EarlierPoint& b) { return a.merit > b.merit; };
  Ranks ranks;
  for (auto row = begin; row != end; ++row) {
    const auto [first, last] = std::equal_range(begin, end, *row, better);
    const auto twice_rank = static_cast<double>((first - begin) + (last - begin));
    ranks.emplace(row->point, (twice_rank / static_cast<double>(end - begin) - 1) / 2);
  }
  return ranks;
}

}  // namespace

bool lacks_pattern(const Translation& run) {
  const Ranks ranks = centred_ranks(run.points);
  std::vector<double> products(run.covers.size());
  double squares = 0;
  std::size_t pairs = 0;
  for (const EarlierPoint& result : run.points) {
    if (result.merit == 0) break;
    const double own = ranks.at(result.point);
    space::Point next = result.point;
    for (std::size_t d = 0; d < next.size(); ++d) {
      ++next[d];
      if (const auto other = ranks.find(next); other != ranks.end()) {
        products[d] += own * other->second;
        squares += (own * own + other->second * other->second) / 2;
        ++pairs;
      }
      --next[d];
    }
  }
  // Outcomes that alternate along a dimension are a pattern too, and must not cancel a smooth one along another.
  double likeness = 0;
  for (const double product : products) likeness += std::abs(product);
  return pairs >= kFewestPairs && likeness < kLeastCorrelation * squares;
}

}  // namespace ptxtune::search
