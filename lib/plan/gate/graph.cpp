#include "gate/graph.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace ptxtune::gate {
namespace {

constexpr NodeId kNoNode = std::numeric_limits<NodeId>::max();
constexpr int kMaxLoopDepth = 100;

/// Gives each endless loop an edge to the exit, without which it would have no post-dominators. The edge leaves from
/// the loop's head: from any other node, that node would seem to lie on every path.
void connect_to_exit(Edges& forward, NodeId entry, NodeId exit) {
  const Edges backward = reversed(forward);
  std::vector<bool> ends(forward.size());
  if (postorder(backward, exit, ends).size() == forward.size()) return;
  std::vector<bool> seen(forward.size());
  const std::vector<NodeId> order = postorder(forward, entry, seen);
  seen.flip();
  std::vector<NodeId> heads;
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    if (!postorder(backward, *node, seen).empty()) heads.push_back(*node);
  }
  std::reverse(heads.begin(), heads.end());
  for (NodeId node = 0; node < forward.size(); ++node) heads.push_back(node);  // For code that never runs.
  for (const NodeId node : heads) {
    if (!postorder(backward, node, ends).empty()) forward[node].push_back(exit);
  }
}

class NodeSorter {
 public:
  explicit NodeSorter(Program& program)
      : program_(program),
        backward_(reversed(successors(program))),
        seen_(program.nodes.size(), true),
        part_of_(program.nodes.size()) {}

  /// `nodes` are in reverse postorder, in which searching backwards finds the strongly connected parts in turn.
  void place(const std::vector<NodeId>& nodes, int depth) {
    if (depth > kMaxLoopDepth) throw InputError("its loops are nested more than {} deep", kMaxLoopDepth);
    program_.allowance.spend(nodes.size());
    for (const NodeId node : nodes) seen_[node] = false;
    std::vector<std::vector<NodeId>> parts;
    for (const NodeId node : nodes) {
      if (!seen_[node]) {
        for (const NodeId member : postorder(backward_, node, seen_)) part_of_[member] = parts.size();
        parts.emplace_back();
      }
      parts[part_of_[node]].push_back(node);
    }
    for (const std::vector<NodeId>& part : parts) place_part(part, depth);
  }

  [[nodiscard]] const std::vector<NodeId>& order() const { return order_; }

 private:
  void place_part(const std::vector<NodeId>& part, int depth) {
    const NodeId head = part.front();
    order_.push_back(head);
    const auto latch = static_cast<NodeId>(program_.nodes.size());
    bool is_loop = false;
    for (const NodeId member : part) {
      for (NodeId& next : program_.nodes[member].next) {
        if (next != head || head == program_.exit) continue;
        next = latch;
        is_loop = true;
      }
    }
    if (!is_loop) return;
    program_.nodes.push_back({.next = {head, head}});
    place({part.begin() + 1, part.end()}, depth + 1);
    order_.push_back(latch);
  }

  Program& program_;
  Edges backward_;
  std::vector<bool> seen_;
  std::vector<std::size_t> part_of_;
  std::vector<NodeId> order_;
};

}  // namespace

Edges successors(const Program& program) {
  Edges edges(program.nodes.size());
  for (NodeId id = 0; id < edges.size(); ++id) {
    const auto& next = program.nodes[id].next;
    if (id != program.exit) edges[id].assign(next.begin(), next.begin() + (next[0] == next[1] ? 1 : 2));
  }
  return edges;
}

Edges reversed(const Edges& edges) {
  Edges result(edges.size());
  for (NodeId from = 0; from < edges.size(); ++from) {
    for (const NodeId to : edges[from]) result[to].push_back(from);
  }
  return result;
}

std::vector<NodeId> postorder(const Edges& edges, NodeId root, std::vector<bool>& seen) {
  std::vector<NodeId> order;
  if (seen[root]) return order;
  seen[root] = true;
  std::vector<std::pair<NodeId, std::size_t>> stack{{root, 0}};
  while (!stack.empty()) {
    auto& [node, followed] = stack.back();
    if (followed == edges[node].size()) {
      order.push_back(node);
      stack.pop_back();
    } else if (const NodeId next = edges[node][followed++]; !seen[next]) {
      seen[next] = true;
      stack.emplace_back(next, 0);
    }
  }
  return order;
}

// Cooper, Harvey and Kennedy's iteration, on the reversed graph.
void find_joins(Program& program) {
  Edges forward = successors(program);
  connect_to_exit(forward, program.entry, program.exit);
  std::vector<bool> seen(forward.size());
  const std::vector<NodeId> order = postorder(reversed(forward), program.exit, seen);
  std::vector<std::size_t> rank(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) rank[order[i]] = i;
  std::vector<Node>& nodes = program.nodes;
  for (Node& node : nodes) node.join = kNoNode;
  nodes[program.exit].join = program.exit;
  const auto common = [&](NodeId a, NodeId b) {
    while (a != b) {
      program.allowance.spend(1);
      NodeId& lower = rank[a] < rank[b] ? a : b;
      lower = nodes[lower].join;
    }
    return a;
  };
  for (bool changed = true; std::exchange(changed, false);) {
    program.allowance.spend(order.size());
    for (auto node = order.rbegin() + 1; node != order.rend(); ++node) {
      NodeId join = kNoNode;
      for (const NodeId next : forward[*node]) {
        if (nodes[next].join != kNoNode) join = join == kNoNode ? next : common(join, next);
      }
      changed |= std::exchange(nodes[*node].join, join) != join;
    }
  }
}

std::vector<NodeId> region_of(const Program& program, NodeId branch, Allowance& allowance) {
  constexpr std::size_t kFlagsClearedInAStep = 512;
  std::vector<bool> seen(program.nodes.size());
  seen[program.nodes[branch].join] = true;
  std::vector<NodeId> region;
  const auto follow = [&](NodeId node) {
    for (const NodeId next : program.nodes[node].next) {
      if (!seen[next]) region.push_back(next);
      seen[next] = true;
    }
  };
  follow(branch);
  for (std::size_t done = 0; done < region.size();) follow(region[done++]);
  allowance.spend(region.size() + seen.size() / kFlagsClearedInAStep);
  std::sort(region.begin(), region.end());
  return region;
}

void order_nodes(Program& program) {
  std::vector<bool> seen(program.nodes.size());
  seen[program.exit] = true;
  std::vector<NodeId> reachable = postorder(successors(program), program.entry, seen);
  std::reverse(reachable.begin(), reachable.end());
  reachable.push_back(program.exit);
  NodeSorter sorter(program);
  sorter.place(reachable, 0);

  std::vector<NodeId> number(program.nodes.size());
  std::vector<Node> sorted;
  for (const NodeId node : sorter.order()) {
    number[node] = static_cast<NodeId>(sorted.size());
    sorted.push_back(std::move(program.nodes[node]));
  }
  for (Node& node : sorted) node.next = {number[node.next[0]], number[node.next[1]]};
  program.nodes = std::move(sorted);
  program.entry = number[program.entry];
  program.exit = number[program.exit];
  find_joins(program);
}

}  // namespace ptxtune::gate
