#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "space/rules.hpp"

namespace ptxtune::space {

/// What a walk computes at each depth, for one order of the dimensions. An operator runs at the depth of its last
/// dimension, so the inner loops repeat only what changes.
struct Route {
  /// The work that one rule has at one depth.
  struct Check {
    const Rules::Rule* rule = nullptr;
    std::vector<std::uint32_t> cells;
    bool decides = false;  ///< The rule's last dimension is set here.
  };

  struct Level {
    std::size_t dimension = 0;  ///< Depth 0 sets none: it computes what is constant.
    std::vector<Check> checks;  ///< Those that decide come first.
    /// The known cells that deeper levels read. Two branches that agree on these have the same legal endings.
    std::vector<std::uint32_t> carried;
    double points_below = 1;
  };

  Route(const Rules& source, const std::vector<std::size_t>& order);

  const Rules* rules;
  std::vector<std::uint32_t> depth_of_cell;
  std::vector<Level> levels;
};

}  // namespace ptxtune::space
