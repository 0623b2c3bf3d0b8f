#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/config.hpp"
#include "expr/expression.hpp"
#include "space/point.hpp"
#include "space/rng.hpp"

namespace ptxtune::space {

inline constexpr std::size_t kMaxDimensions = 256;
inline constexpr std::size_t kMaxValues = 1'000'000;  ///< Of all dimensions together.
inline constexpr std::size_t kMaxConstraints = 1'024;
inline constexpr std::size_t kMaxTerms = 100'000;  ///< Operators and operands of all constraints together.
/// The most legal configurations that are listed, planned or searched exhaustively. A space that is only sampled may
/// be of any size.
inline constexpr std::uint64_t kMaxListed = 10'000'000;

struct Constraint {
  expr::Expression expression;
  std::string origin;  ///< Starts messages about it: "sgemm.toml:10:16". May be empty.
};

struct Definition {
  std::vector<Dimension> dimensions;
  Constants constants;
  std::vector<Constraint> constraints;
  std::string origin;          ///< Starts messages about the whole space: the file's name. May be empty.
  std::vector<Config> listed;  ///< Unless it is empty, only these can be legal.
};

/// Narrows a dimension to the one value written as `text`, for `--set NAME=VALUE`; a value outside its list is taken
/// if it has the right type. Returns false when there is no such dimension.
bool pin(std::vector<Dimension>& dimensions, std::string_view name, std::string_view text);

/// The configurations that meet every constraint. Never empty, never changed, cheap to copy, safe to share between
/// threads. Nothing is listed until it is asked for. Without dimensions it has one point, the empty configuration.
///
/// Overflow or division by zero in a constraint is an InputError from whichever call meets it, unless another
/// constraint rejects that configuration.
class Space {
 public:
  /// Throws InputError for a repeated name or value, an unknown name, a size over a limit, and for an empty space,
  /// naming the constraint that emptied it.
  explicit Space(Definition definition);
  /// Exactly these points, as in a recording.
  Space(std::vector<Dimension> dimensions, std::vector<Point> points);

  [[nodiscard]] const std::vector<Dimension>& dimensions() const;
  /// The number of points before constraints.
  [[nodiscard]] double product() const;
  /// The number of legal points. Throws InputError when counting them would take too long.
  [[nodiscard]] std::uint64_t count() const;

  /// Throws InputError when there are more than kMaxListed.
  void require_listable() const;

  /// Visits the legal points in order: dimensions and values as declared, the last dimension changing fastest.
  /// Starts with require_listable().
  void for_each(const std::function<void(const Point&)>& visit) const;
  /// The same points as configurations.
  [[nodiscard]] std::vector<Config> configs() const;
  /// The same points as config_text() spells them, many times faster than by way of configurations.
  void for_each_text(const std::function<void(std::string_view)>& visit) const;
  /// The first legal point in that order, whatever the size.
  [[nodiscard]] Point first() const;
  /// The legal point after `point` in that order.
  [[nodiscard]] std::optional<Point> next(const Point& point) const;
  /// All legal points, or nothing when there are more than `most` or they are slow to find.
  [[nodiscard]] std::optional<std::vector<Point>> list(std::size_t most) const;

  [[nodiscard]] bool contains(const Point& point) const;
  /// Nothing unless `config` is a legal configuration.
  [[nodiscard]] std::optional<Point> locate(const Config& config) const;
  /// Why `config` is not legal, in words ("it breaks the constraint 'A < B'"); nothing when it is.
  [[nodiscard]] std::optional<std::string> objection(const Config& config) const;
  [[nodiscard]] Config config(const Point& point) const;

  /// A random legal point, found without listing. Uniform unless legal points are very rare.
  [[nodiscard]] Point sample(Rng& rng) const;
  /// A legal point that keeps as much of `wanted` as the constraints readily allow.
  [[nodiscard]] std::optional<Point> repair(const Point& wanted, std::size_t fixed_dimension, Rng& rng) const;
  /// The legal points that differ in one dimension. Of a long dimension only some values are tried, most of them near.
  [[nodiscard]] std::vector<Point> neighbours(const Point& point) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace ptxtune::space
