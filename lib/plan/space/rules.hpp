#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "expr/bounds.hpp"
#include "expr/tree.hpp"
#include "space/space.hpp"

namespace ptxtune::space {

/// All constraints as one flat program over numbered cells. Cell d holds the value of dimension d; every later one a
/// constant, or the result of an operator on earlier cells. It points into the Definition, which must outlive it.
struct Rules {
  struct Rule {
    const Constraint* constraint = nullptr;
    std::uint32_t begin = 0;  ///< Its own cells.
    std::uint32_t end = 0;
    std::uint32_t root = 0;
    std::vector<std::size_t> dimensions;  ///< Those it reads that have more than one value.
  };

  /// Takes the constraints from `first` up to `last`. Their names must be known.
  Rules(const Definition& source, std::size_t first, std::size_t last);

  /// The dimensions that have more than one value, as declared.
  [[nodiscard]] std::vector<std::size_t> declared_order() const;
  /// The same shuffled, with dimensions that share a constraint kept together, so that a walk meets conflicts early.
  [[nodiscard]] std::vector<std::size_t> random_order(Rng& rng) const;

  /// The first rule that `point` breaks, or null. Throws when it breaks none and one faults.
  [[nodiscard]] const Rule* broken_by(const Point& point) const;
  [[noreturn]] void fail(const Rule& rule, const expr::Value& fault, const Point& point) const;

  const Definition* definition;
  std::vector<std::vector<expr::Value>> domains;
  std::vector<expr::Bounds> domain_bounds;
  std::vector<expr::Node> nodes;     ///< By cell.
  std::vector<expr::Value> initial;  ///< By cell: constants, and each dimension's first value.
  std::vector<Rule> rules;
};

/// `origin` and ": ", or nothing for an empty one.
std::string message_prefix(const std::string& origin);

}  // namespace ptxtune::space
