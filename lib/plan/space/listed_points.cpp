#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "space/point_set.hpp"

namespace ptxtune::space {
namespace {

class ListedPoints : public PointSet {
 public:
  explicit ListedPoints(std::vector<Point> points) : points_(std::move(points)) {
    if (points_.empty()) throw InputError("the space is empty: it lists no configuration");
    if (!std::is_sorted(points_.begin(), points_.end())) std::sort(points_.begin(), points_.end());
    points_.erase(std::unique(points_.begin(), points_.end()), points_.end());
  }

  [[nodiscard]] std::optional<std::uint64_t> count(std::uint64_t /*most*/, Effort /*effort*/) const override {
    return points_.size();
  }

  bool for_each(const std::function<void(const Point&)>& visit, std::optional<Effort> /*effort*/) const override {
    for (const Point& point : points_) visit(point);
    return true;
  }

  [[nodiscard]] std::optional<Point> next(const Point* point) const override {
    const auto found = point == nullptr ? points_.begin() : std::upper_bound(points_.begin(), points_.end(), *point);
    return found == points_.end() ? std::nullopt : std::optional(*found);
  }

  [[nodiscard]] bool contains(const Point& point) const override {
    return std::binary_search(points_.begin(), points_.end(), point);
  }

  [[nodiscard]] std::string objection(const Point& /*point*/) const override {
    return "it is not listed, or breaks a constraint";
  }

  [[nodiscard]] Point sample(Rng& rng) const override { return points_[rng.below(points_.size())]; }

  /// Borrows one value after another from random listed points.
  [[nodiscard]] std::optional<Point> repair(const Point& wanted, std::size_t fixed_dimension, Rng& rng) const override {
    constexpr int kTries = 12;
    Point point = wanted;
    for (int i = 0; i < kTries; ++i) {
      if (contains(point)) return point;
      if (i % 3 == 0) point = wanted;
      const std::size_t d = rng.below(point.size());
      if (d != fixed_dimension) point[d] = points_[rng.below(points_.size())][d];
    }
    return std::nullopt;
  }

 private:
  std::vector<Point> points_;
};

}  // namespace

std::unique_ptr<const PointSet> listed_points(std::vector<Point> points) {
  return std::make_unique<ListedPoints>(std::move(points));
}

}  // namespace ptxtune::space
