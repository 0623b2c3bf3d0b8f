#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "space/point_set.hpp"
#include "space/walk.hpp"

namespace ptxtune::space {
namespace {

constexpr std::uint64_t kBriefSteps = 30'000'000;
constexpr std::uint64_t kFullSteps = 1'000'000'000;

std::uint64_t steps_of(Effort effort) { return effort == Effort::kBrief ? kBriefSteps : kFullSteps; }

/// A walk that is stuck in one order of the dimensions is often quick in another, so it starts again and again.
class Routes {
 public:
  explicit Routes(const Rules& rules) {
    constexpr int kShuffled = 15;
    routes_.emplace_back(rules, rules.declared_order());
    Rng rng(0);
    for (int i = 0; i < kShuffled; ++i) routes_.emplace_back(rules, rules.random_order(rng));
  }

  [[nodiscard]] const Route& declared() const { return routes_.front(); }
  const Route& any(Rng& rng) const { return routes_[rng.below(routes_.size())]; }

  WalkResult find_random(Rng& rng, std::uint64_t total_steps) const {
    WalkResult result{.out_of_steps = true};
    for (std::uint64_t steps = 4'000, spent = 0; result.out_of_steps && spent < total_steps; steps += steps / 2) {
      result = find_one(any(rng), {.steps = std::min(steps, total_steps - spent), .rng = &rng});
      spent += steps;
    }
    return result;
  }

  [[nodiscard]] WalkResult find_witness(Effort effort) const {
    Rng rng(0);
    WalkResult result = find_one(declared(), {.steps = kBriefSteps / 100});
    if (result.out_of_steps) result = find_random(rng, steps_of(effort) / 4);
    if (result.out_of_steps) result = find_one(declared(), {.steps = steps_of(effort) / 2});
    return result;
  }

 private:
  std::vector<Route> routes_;
};

bool surely_empty(const Definition& definition, std::size_t first, std::size_t last) {
  const Rules rules(definition, first, last);
  try {
    const WalkResult result = Routes(rules).find_witness(Effort::kBrief);
    return result.found == 0 && !result.out_of_steps;
  } catch (const InputError&) {
    return false;  // A point faults that only a later constraint rejects.
  }
}

[[noreturn]] void fail_as_empty(const Definition& definition) {
  std::size_t satisfiable = 0;
  std::size_t empty = definition.constraints.size();
  while (empty - satisfiable > 1) {
    const std::size_t middle = (satisfiable + empty) / 2;
    (surely_empty(definition, 0, middle) ? empty : satisfiable) = middle;
  }
  const Constraint& culprit = definition.constraints[empty - 1];
  const bool alone = empty == 1 || surely_empty(definition, empty - 1, empty);
  throw InputError(
      "{}the space is empty: the constraint '{:.300}' rejects every configuration{}; loosen it, or add values",
      message_prefix(culprit.origin.empty() ? definition.origin : culprit.origin), culprit.expression.text(),
      alone ? "" : " that the constraints before it allow");
}

class ConstrainedPoints : public PointSet {
 public:
  explicit ConstrainedPoints(const Definition& definition)
      : rules_(definition, 0, definition.constraints.size()), routes_(rules_) {
    WalkResult result = routes_.find_witness(Effort::kFull);
    if (result.out_of_steps) fail_as_too_sparse();
    if (result.found == 0) fail_as_empty(definition);
    witness_ = std::move(result.last);
  }

  [[nodiscard]] std::optional<std::uint64_t> count(std::uint64_t most, Effort effort) const override {
    const WalkResult result = walk(routes_.declared(), {.most = most, .steps = steps_of(effort)});
    return result.out_of_steps ? std::nullopt : std::optional(result.found);
  }

  bool for_each(const std::function<void(const Point&)>& visit, std::optional<Effort> effort) const override {
    return !walk(routes_.declared(), {.visit = &visit, .steps = effort ? steps_of(*effort) : UINT64_MAX}).out_of_steps;
  }

  [[nodiscard]] std::optional<Point> next(const Point* point) const override {
    WalkResult result = find_one(routes_.declared(), {.steps = kFullSteps, .after = point});
    if (result.out_of_steps) fail_as_too_sparse();
    return found_in(std::move(result));
  }

  [[nodiscard]] bool contains(const Point& point) const override { return rules_.broken_by(point) == nullptr; }

  [[nodiscard]] std::string objection(const Point& point) const override {
    return fmt::format("it breaks the constraint '{}'", rules_.broken_by(point)->constraint->expression.text());
  }

  [[nodiscard]] Point sample(Rng& rng) const override {
    constexpr int kUniformTries = 200;
    Point point(rules_.domains.size());
    for (int i = 0; i < kUniformTries; ++i) {
      for (std::size_t d = 0; d < point.size(); ++d) point[d] = rng.below(rules_.domains[d].size());
      if (contains(point)) return point;
    }
    return found_in(routes_.find_random(rng, kBriefSteps / 4)).value_or(witness_);
  }

  [[nodiscard]] std::optional<Point> repair(const Point& wanted, std::size_t fixed_dimension, Rng& rng) const override {
    constexpr std::uint64_t kRepairSteps = 4'000;
    return found_in(
        find_one(routes_.any(rng), {.steps = kRepairSteps, .near = &wanted, .fixed_dimension = fixed_dimension}));
  }

 private:
  static std::optional<Point> found_in(WalkResult result) {
    return result.found == 0 ? std::nullopt : std::optional(std::move(result.last));
  }

  [[noreturn]] void fail_as_too_sparse() const {
    throw InputError(
        "{}legal configurations are too rare to find, if there are any; loosen the constraints, or remove "
        "values that they reject",
        message_prefix(rules_.definition->origin));
  }

  Rules rules_;
  Routes routes_;
  Point witness_;
};

}  // namespace

std::unique_ptr<const PointSet> constrained_points(const Definition& definition) {
  return std::make_unique<ConstrainedPoints>(definition);
}

}  // namespace ptxtune::space
