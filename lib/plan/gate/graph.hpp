#pragma once

#include <vector>

#include "gate/program.hpp"

namespace ptxtune::gate {

using Edges = std::vector<std::vector<NodeId>>;

Edges successors(const Program& program);
Edges reversed(const Edges& edges);

/// What `root` reaches that is not yet `seen`, each node after those it leads to.
std::vector<NodeId> postorder(const Edges& edges, NodeId root, std::vector<bool>& seen);

/// Sets each node's `join` to its immediate post-dominator.
void find_joins(Program& program);

/// The nodes that can run after `branch` and before its join; itself too if it is in a loop. In rising order.
std::vector<NodeId> region_of(const Program& program, NodeId branch, Allowance& allowance);

/// Drops unreachable nodes and numbers the rest so that edges lead forward and each loop is contiguous. The one
/// exception is a new last node in each loop, which alone leads back to its head. So threads that always wait for
/// whoever is at a lower node meet as early as they can, and stay in the same iteration.
void order_nodes(Program& program);

}  // namespace ptxtune::gate
