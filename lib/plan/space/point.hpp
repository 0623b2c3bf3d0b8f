#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/hash.hpp"

namespace ptxtune::space {

/// For each dimension in declared order, the index of its value.
using Point = std::vector<std::uint32_t>;

struct PointHash {
  std::size_t operator()(const Point& point) const {
    std::uint64_t hash = 0;
    for (const std::uint32_t index : point) hash = (hash + index + 1) * kGolden64;
    return mix64(hash);
  }
};

}  // namespace ptxtune::space
