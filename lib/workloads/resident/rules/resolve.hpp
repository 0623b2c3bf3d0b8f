#pragma once

#include "spec/blueprint.hpp"
#include "workloads/resident/rules/datalog.hpp"

namespace ptxtune::resident::rules {

/// The workload's rules, with each variable bound by an atom, and each relation's columns and types worked out.
/// They may be those of a Soufflé program that the workload names. Throws InputError where that cannot be done.
RuleSet resolve_rules(const WorkloadRequest& request);

}  // namespace ptxtune::resident::rules
