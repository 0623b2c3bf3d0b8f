#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/evaluate.hpp"

namespace ptxtune::expr {

inline constexpr std::size_t kMaxLength = 65'536;  ///< Characters.
inline constexpr int kMaxDepth = 200;              ///< Brackets and prefix operators inside one another.

enum class Dialect {
  /// Integers; `/` rounds down. Booleans are `true` and `false`, strings are quoted and compare with `==` and `!=`.
  kSpec,
  /// The part of Python that T1 files and float arguments use: `/` gives a float, `//` rounds down, `**`, `True` and
  /// `False`.
  kPython,
};

/// The Lookup of one configuration. A dimension hides a constant of its name.
struct Values {
  const Constants& constants;
  const Config& config;

  [[nodiscard]] std::optional<DimValue> operator()(std::string_view name) const;
};

struct Tree;

/// An expression that is parsed once and evaluated many times, from any thread. Copies are cheap.
/// Every error is an InputError that quotes the text and gives the column; the caller adds the file and the place.
class Expression {
 public:
  explicit Expression(std::string_view text, Dialect dialect = Dialect::kSpec);
  explicit Expression(std::int64_t number = 0);

  [[nodiscard]] const std::string& text() const;
  /// Each name that it reads, once, in order of appearance.
  [[nodiscard]] const std::vector<std::string>& names() const;
  /// Throws for the first name that is not in `known`, suggesting the nearest.
  void require_names(const std::vector<std::string>& known) const;

  /// Truth is 1 or 0. A float must be whole.
  [[nodiscard]] std::int64_t integer(const Lookup& lookup) const;
  [[nodiscard]] std::int64_t integer(const Constants& constants, const Config& config = {}) const;
  [[nodiscard]] DimValue value(const Lookup& lookup) const;

  [[nodiscard]] const Tree& tree() const { return *tree_; }

 private:
  std::shared_ptr<const Tree> tree_;
};

}  // namespace ptxtune::expr
