#pragma once

#include <functional>
#include <string>

#include "workloads/resident/rules/join_order.hpp"

namespace ptxtune::resident::rules {

/// The semi-naive schedule of a workload's rules, in one order of their joins.
struct Written {
  WorkloadRequest request;  ///< With the schedule's heads, relations and regions.
  std::string text;         ///< TOML that can be added to the spec in their place. It declares what the spec does not.
};

struct Expansion {
  Program program;  ///< The relations, which are the same in every order, and no blocks.
  std::vector<OrderChoice> choices;
  std::function<Written(const Config&)> write;  ///< For any thread.
};

/// Reads the sources, whose rows have a say in the ops.
Expansion expand_rules(const WorkloadRequest& request);

}  // namespace ptxtune::resident::rules
