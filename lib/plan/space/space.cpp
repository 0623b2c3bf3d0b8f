#include "space/space.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/error.hpp"
#include "space/point_set.hpp"
#include "space/rules.hpp"

namespace ptxtune::space {
namespace {

/// Values go by their spelling, as they do in a configuration's ID.
using ValueIndex = std::unordered_map<std::string, std::uint32_t>;

void check_limit(const Definition& definition, std::size_t size, std::size_t limit, std::string_view what) {
  if (size > limit)
    throw InputError("{}the space has {} {}; the limit is {}", message_prefix(definition.origin), size, what, limit);
}

void check_sizes(const Definition& definition) {
  std::size_t values = 0;
  for (const Dimension& dimension : definition.dimensions) values += dimension.values.size();
  std::size_t terms = 0;
  for (const Constraint& constraint : definition.constraints) terms += constraint.expression.tree().nodes.size();
  check_limit(definition, definition.dimensions.size(), kMaxDimensions, "dimensions");
  check_limit(definition, values, kMaxValues, "values in its dimensions");
  check_limit(definition, definition.constraints.size(), kMaxConstraints, "constraints");
  check_limit(definition, terms, kMaxTerms, "terms in its constraints");
}

void check_names(const Definition& definition) {
  std::vector<std::string> names;
  for (const auto& constant : definition.constants) names.push_back(constant.first);
  for (const Dimension& dimension : definition.dimensions) {
    if (std::find(names.begin(), names.end(), dimension.name) != names.end())
      throw InputError("{}'{}' names two dimensions, or a dimension and a constant; rename one",
                       message_prefix(definition.origin), dimension.name);
    names.push_back(dimension.name);
  }
  for (const Constraint& constraint : definition.constraints) {
    try {
      constraint.expression.require_names(names);
    } catch (const InputError& error) {
      throw InputError("{}{}", message_prefix(constraint.origin), error.what());
    }
  }
}

ValueIndex index_values(const Dimension& dimension, const std::string& origin) {
  if (dimension.values.empty())
    throw InputError("{}the space is empty: dimension '{}' has no values", message_prefix(origin), dimension.name);
  ValueIndex index;
  for (const DimValue& value : dimension.values)
    if (!index.emplace(to_string(value), static_cast<std::uint32_t>(index.size())).second)
      throw InputError("{}dimension '{}' lists {} twice; remove one", message_prefix(origin), dimension.name,
                       to_string(value));
  return index;
}

}  // namespace

struct Space::State {
  explicit State(Definition source) : definition(std::move(source)) {
    check_sizes(definition);
    check_names(definition);
    for (const Dimension& dimension : definition.dimensions)
      indexes.push_back(index_values(dimension, definition.origin));
  }

  /// The point of the product that `config` is, or why it is none.
  [[nodiscard]] std::variant<Point, std::string> point_of(const Config& config) const {
    Point point;
    for (const Dimension& dimension : definition.dimensions) {
      const auto given = config.find(dimension.name);
      if (given == config.end()) return fmt::format("it has no value for {}", dimension.name);
      const ValueIndex& index = indexes[point.size()];
      const auto found = index.find(to_string(given->second));
      if (found == index.end())
        return fmt::format("{} is not one of the values of {}", to_string(given->second), dimension.name);
      point.push_back(found->second);
    }
    if (config.size() == point.size()) return point;
    Config extra = config;
    for (const Dimension& dimension : definition.dimensions) extra.erase(dimension.name);
    return fmt::format("{} is not a dimension", extra.begin()->first);
  }

  /// Those of the listed configurations that the pinned dimensions and the constraints leave.
  [[nodiscard]] std::vector<Point> legal_listed() const {
    std::vector<Point> legal;
    for (const Config& config : definition.listed) {
      const std::variant<Point, std::string> found = point_of(config);
      const auto* point = std::get_if<Point>(&found);
      if (point != nullptr && points->contains(*point)) legal.push_back(*point);
    }
    if (legal.empty()) {
      throw InputError("{}the space is empty: --set and the constraints leave none of its 'configs'",
                       message_prefix(definition.origin));
    }
    return legal;
  }

  Definition definition;
  std::vector<ValueIndex> indexes;
  std::unique_ptr<const PointSet> points;
};

Space::Space(Definition definition) {
  auto state = std::make_shared<State>(std::move(definition));
  state->points = constrained_points(state->definition);
  if (!state->definition.listed.empty()) state->points = listed_points(state->legal_listed());
  state_ = std::move(state);
}

Space::Space(std::vector<Dimension> dimensions, std::vector<Point> points) {
  auto state = std::make_shared<State>(Definition{.dimensions = std::move(dimensions)});
  state->points = listed_points(std::move(points));
  state_ = std::move(state);
}

const std::vector<Dimension>& Space::dimensions() const { return state_->definition.dimensions; }

double Space::product() const {
  double product = 1;
  for (const Dimension& dimension : dimensions()) product *= static_cast<double>(dimension.values.size());
  return product;
}

std::uint64_t Space::count() const {
  const std::optional<std::uint64_t> count = state_->points->count(UINT64_MAX - 1, Effort::kFull);
  if (count && *count < UINT64_MAX) return *count;
  throw InputError(
      "{}the space is too large to count: {:.3g} configurations before constraints; 'tune --evals N' "
      "searches it without counting",
      message_prefix(state_->definition.origin), product());
}

void Space::require_listable() const {
  const std::optional<std::uint64_t> count = state_->points->count(kMaxListed, Effort::kFull);
  if (count && *count <= kMaxListed) return;
  throw InputError(
      "{}the space is too large to list: {:.3g} configurations before constraints, and the limit is {} "
      "legal ones; pin dimensions with --set, or search it with 'tune --evals N'",
      message_prefix(state_->definition.origin), product(), kMaxListed);
}

void Space::for_each(const std::function<void(const Point&)>& visit) const {
  require_listable();
  state_->points->for_each(visit, std::nullopt);
}

std::vector<Config> Space::configs() const {
  std::vector<Config> all;
  for_each([&](const Point& point) { all.push_back(config(point)); });
  return all;
}

void Space::for_each_text(const std::function<void(std::string_view)>& visit) const {
  std::map<std::string, std::size_t> by_name;
  std::vector<std::vector<std::string>> pairs(dimensions().size());
  for (std::size_t d = 0; d < pairs.size(); ++d) {
    const Dimension& dimension = dimensions()[d];
    by_name[dimension.name] = d;
    for (const DimValue& value : dimension.values) pairs[d].push_back(config_text({{dimension.name, value}}));
  }
  std::string text;
  for_each([&](const Point& point) {
    text.clear();
    for (const auto& [name, d] : by_name) {
      if (!text.empty()) text += ' ';
      text += pairs[d][point[d]];
    }
    visit(text);
  });
}

Point Space::first() const { return state_->points->next(nullptr).value_or(Point{}); }

std::optional<Point> Space::next(const Point& point) const { return state_->points->next(&point); }

std::optional<std::vector<Point>> Space::list(std::size_t most) const {
  const std::optional<std::uint64_t> count = state_->points->count(most, Effort::kBrief);
  if (!count || *count > most) return std::nullopt;
  std::vector<Point> points;
  points.reserve(*count);
  if (!state_->points->for_each([&](const Point& point) { points.push_back(point); }, Effort::kBrief))
    return std::nullopt;
  return points;
}

bool Space::contains(const Point& point) const {
  if (point.size() != dimensions().size()) return false;
  for (std::size_t d = 0; d < point.size(); ++d)
    if (point[d] >= dimensions()[d].values.size()) return false;
  return state_->points->contains(point);
}

std::optional<Point> Space::locate(const Config& config) const {
  std::variant<Point, std::string> found = state_->point_of(config);
  auto* point = std::get_if<Point>(&found);
  return point != nullptr && contains(*point) ? std::optional(std::move(*point)) : std::nullopt;
}

std::optional<std::string> Space::objection(const Config& config) const {
  const std::variant<Point, std::string> found = state_->point_of(config);
  const auto* point = std::get_if<Point>(&found);
  if (point == nullptr) return std::get<std::string>(found);
  return contains(*point) ? std::nullopt : std::optional(state_->points->objection(*point));
}

Config Space::config(const Point& point) const {
  Config config;
  for (std::size_t d = 0; d < point.size(); ++d) config.emplace(dimensions()[d].name, dimensions()[d].values[point[d]]);
  return config;
}

Point Space::sample(Rng& rng) const { return state_->points->sample(rng); }

std::optional<Point> Space::repair(const Point& wanted, std::size_t fixed_dimension, Rng& rng) const {
  return state_->points->repair(wanted, fixed_dimension, rng);
}

std::vector<Point> Space::neighbours(const Point& point) const {
  constexpr std::size_t kAllWithin = 32;
  std::vector<Point> found;
  Point moved = point;
  for (std::size_t d = 0; d < point.size(); ++d) {
    const std::size_t size = dimensions()[d].values.size();
    for (std::size_t step = 1; step < size; step += size <= kAllWithin ? 1 : 1 + step / 3) {
      // An index below zero wraps round to one that is too large.
      for (const std::size_t index : {point[d] - step, point[d] + step}) {
        if (index >= size) continue;
        moved[d] = static_cast<std::uint32_t>(index);
        if (state_->points->contains(moved)) found.push_back(moved);
      }
    }
    moved[d] = point[d];
  }
  return found;
}

}  // namespace ptxtune::space
