#include "gate/block_range.hpp"

#include <algorithm>

namespace ptxtune::gate {

bool BlockRange::keeps_within(const std::array<Wide, 3>& slopes, Wide down, Wide up) const {
  for (std::size_t axis = 0; axis < slopes.size(); ++axis) {
    const Wide change = slopes[axis] * further[axis];
    if (change > 0) up -= change;
    if (change < 0) down += change;
  }
  return down >= 0 && up >= 0;
}

void BlockRange::shrink_to(const std::array<Wide, 3>& slopes, Wide down, Wide up) {
  const auto steepness = [&](std::size_t axis) { return slopes[axis] < 0 ? -slopes[axis] : slopes[axis]; };
  std::array<std::size_t, 3> axes{0, 1, 2};
  std::stable_sort(axes.begin(), axes.end(), [&](std::size_t a, std::size_t b) { return steepness(a) < steepness(b); });
  for (const std::size_t axis : axes) {
    Wide& room = slopes[axis] > 0 ? up : down;
    if (slopes[axis] == 0) continue;
    further[axis] = static_cast<std::uint32_t>(std::min<Wide>(further[axis], room / steepness(axis)));
    room -= steepness(axis) * further[axis];
  }
}

std::vector<BlockRange> BlockRange::without(const BlockRange& part) const {
  std::vector<BlockRange> rest;
  BlockRange slab = *this;
  for (std::size_t axis = first.size(); axis-- > 0;) {
    if (part.further[axis] == further[axis]) continue;
    rest.push_back(slab);
    rest.back().first[axis] += part.further[axis] + 1;
    rest.back().further[axis] -= part.further[axis] + 1;
    slab.further[axis] = part.further[axis];
  }
  return rest;
}

}  // namespace ptxtune::gate
