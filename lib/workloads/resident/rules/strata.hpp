#pragma once

#include "workloads/resident/rules/datalog.hpp"

namespace ptxtune::resident::rules {

/// Relations that all depend on each other, in the order in which a pass adds to them.
using Stratum = std::vector<std::string>;

/// The derived relations. Each stratum depends only on itself and on earlier ones, and negates only earlier ones.
/// Throws InputError for a cycle through a negation.
std::vector<Stratum> stratify(const std::vector<Rule>& rules);

inline bool is_in(const Atom& atom, const Stratum& stratum) { return std::ranges::count(stratum, atom.relation) > 0; }

/// How many atoms of the body are of the stratum.
inline std::ptrdiff_t count_recursive(const Rule& rule, const Stratum& stratum) {
  return std::ranges::count_if(rule.body, [&](const Atom& atom) { return is_in(atom, stratum); });
}

}  // namespace ptxtune::resident::rules
