#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/config.hpp"

namespace ptxtune::search {

/// Where a sweep's problems lie to one another. Each constant that varies is an axis, with its values in order.
class ProblemGrid {
 public:
  explicit ProblemGrid(const std::vector<ProblemValues>& problems);

  [[nodiscard]] const std::vector<Dimension>& axes() const { return axes_; }
  /// The index of the problem's value on each axis.
  [[nodiscard]] const std::vector<std::uint32_t>& place(std::size_t problem) const { return places_[problem]; }
  /// In steps along the axes. Any two strings are one step apart.
  [[nodiscard]] std::size_t distance(std::size_t a, std::size_t b) const;
  /// The nearest problem on each side of each axis.
  [[nodiscard]] const std::vector<std::size_t>& neighbours(std::size_t problem) const { return neighbours_[problem]; }

 private:
  [[nodiscard]] std::vector<std::size_t> find_neighbours(std::size_t problem) const;

  std::vector<Dimension> axes_;
  std::vector<std::vector<std::uint32_t>> places_;
  std::vector<std::vector<std::size_t>> neighbours_;
};

}  // namespace ptxtune::search
