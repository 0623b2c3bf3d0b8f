#pragma once

#include <string>
#include <vector>

#include "spec/blueprint.hpp"
#include "workloads/resident/rules/datalog.hpp"

/// The steps from parsed rules to a RuleSet that both dialects take.
namespace ptxtune::resident::rules {

/// All but each `_` of a negated atom, which needs no value.
std::vector<Term*> terms_of(Rule& rule);

Variables bound_by_body(const Rule& rule);

/// An equality makes two variables one, or gives an unbound one its value. So does a constant of the problem, which is
/// null where rules cannot name those. Throws InputError for a variable that is left without a value.
void bind_variables(Rule& rule, const Constants* problem);

/// Adds a source, and the rule that copies it into the relation. Returns the source's name.
std::string add_seed(RuleSet& set, const std::string& relation);

}  // namespace ptxtune::resident::rules
