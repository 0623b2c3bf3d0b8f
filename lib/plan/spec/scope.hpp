#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "spec/kernel_spec.hpp"
#include "spec/node.hpp"

namespace ptxtune::spec {

/// What the names and relative paths in a TOML spec refer to.
struct Scope {
  std::filesystem::path folder;
  Constants constants;
  Config strings;  ///< The constants that are strings. A formula gets their values in place of their names.
  Config floats;   ///< Those that are floats, which only real_formula() takes.
  std::vector<std::string> dimensions;
  std::vector<formulas::Buffer> buffers;  ///< With only their names, types and roles.
  /// The constants that constant() has read. What it gave is a number, which follows no other problem.
  mutable std::set<std::string> baked;

  [[nodiscard]] bool is_dimension(std::string_view name) const;
  /// The constants and the dimensions.
  [[nodiscard]] std::vector<std::string> names() const;

  /// An integer, a boolean, or a string that holds an expression.
  [[nodiscard]] Term formula(const Node& node) const;
  /// The same, for a place where the runner can work out `sm_count`.
  [[nodiscard]] Term device_formula(const Node& node) const;
  /// For a value of a float type. An expression with a float or a float constant in it, or `sqrt` or `float`, is worked
  /// out in floats.
  [[nodiscard]] Term real_formula(const Node& node) const;
  /// A formula that reads no dimension, and whose value is in the range.
  [[nodiscard]] std::int64_t constant(const Node& node, std::int64_t least = INT64_MIN,
                                      std::int64_t most = INT64_MAX) const;
  /// A float, or a constant().
  [[nodiscard]] double real(const Node& node) const;
  [[nodiscard]] std::filesystem::path path(const Node& node) const;
  [[nodiscard]] const formulas::Buffer& buffer(const std::string& name, const Place& place) const;
};

}  // namespace ptxtune::spec
