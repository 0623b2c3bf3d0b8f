#pragma once

#include <vector>

#include "spec/node.hpp"
#include "spec/overrides.hpp"
#include "spec/scope.hpp"

namespace ptxtune::spec {

/// One combination of the constants.
struct ListedProblem {
  Constants constants;
  Config strings;
  double weight = 1;
  Config floats;
  /// The constants that are one expression over others, the same in all problems.
  std::vector<formulas::NamedTerm> derived;
  /// Those that are swept or have a stated range, the same for all problems.
  std::vector<ProbedRange> ranges;

  [[nodiscard]] ProblemValues values() const;
};

/// From `[problem]`, `[[problems]]` and the settings, each problem once. Lists give their product, and the last
/// constant changes fastest. There is always at least one.
std::vector<ListedProblem> list_problems(const Node& root, const Settings& settings);

}  // namespace ptxtune::spec
