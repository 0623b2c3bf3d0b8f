#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "space/space.hpp"

namespace ptxtune::space {

enum class Effort {
  kBrief,  ///< A tenth of a second or so.
  kFull,   ///< Some seconds.
};

/// The legal points behind a Space, whose methods of the same names say what these do.
class PointSet {
 public:
  virtual ~PointSet() = default;

  /// Any number above `most` stands for "more". Nothing when the effort does not suffice.
  [[nodiscard]] virtual std::optional<std::uint64_t> count(std::uint64_t most, Effort effort) const = 0;
  /// False when the effort did not suffice to visit all.
  virtual bool for_each(const std::function<void(const Point&)>& visit, std::optional<Effort> effort) const = 0;
  /// The first point when `point` is null.
  [[nodiscard]] virtual std::optional<Point> next(const Point* point) const = 0;
  [[nodiscard]] virtual bool contains(const Point& point) const = 0;
  /// For a point that it does not contain.
  [[nodiscard]] virtual std::string objection(const Point& point) const = 0;
  [[nodiscard]] virtual Point sample(Rng& rng) const = 0;
  [[nodiscard]] virtual std::optional<Point> repair(const Point& wanted, std::size_t fixed_dimension,
                                                    Rng& rng) const = 0;
};

/// `definition` must outlive the result. Throws InputError when no point is legal.
std::unique_ptr<const PointSet> constrained_points(const Definition& definition);
std::unique_ptr<const PointSet> listed_points(std::vector<Point> points);

}  // namespace ptxtune::space
