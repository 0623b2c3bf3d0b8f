#include <algorithm>
#include <iterator>
#include <utility>

#include "gate/graph.hpp"
#include "gate/program.hpp"

namespace ptxtune::gate {
namespace {

bool has_barrier(const Node& node) {
  return std::any_of(node.ops.begin(), node.ops.end(), [](const Op& op) { return is_barrier(op.code); });
}

void make_jump(Node& node, NodeId target) {
  node.condition = kNoReg;
  node.next = {target, target};
}

/// A thread that traps takes the whole launch with it, so a failed assertion leaves nobody waiting.
void drop_paths_to_traps(Program& program) {
  const Edges backward = reversed(successors(program));
  std::vector<NodeId> doomed;
  for (NodeId id = 0; id < program.nodes.size(); ++id) {
    if (program.nodes[id].traps && !has_barrier(program.nodes[id])) doomed.push_back(id);
  }
  while (!doomed.empty()) {
    const NodeId id = doomed.back();
    doomed.pop_back();
    for (const NodeId before : backward[id]) {
      Node& node = program.nodes[before];
      if (node.next[0] != node.next[1]) {
        make_jump(node, node.next[node.next[0] == id ? 1 : 0]);
      } else if (!has_barrier(node)) {
        doomed.push_back(before);
      }
    }
  }
}

void mark_plain_returns(Program& program) {
  const Edges backward = reversed(successors(program));
  std::vector<bool> leads_to_work(program.nodes.size());
  for (NodeId id = 0; id < program.nodes.size(); ++id) {
    if (program.nodes[id].works) postorder(backward, id, leads_to_work);
  }
  for (NodeId id = 0; id < program.nodes.size(); ++id) program.nodes[id].only_returns = !leads_to_work[id];
}

/// What the barriers depend on, through data and through control.
class Dependences {
 public:
  Dependences(const Program& program, Allowance& allowance)
      : program_(program),
        deciders_(program.nodes.size()),
        writers_(program.registers),
        register_needed_(program.registers),
        node_needed_(program.nodes.size()),
        branch_needed_(program.nodes.size()) {
    for (NodeId id = 0; id < program.nodes.size(); ++id) index_node(id, allowance);
    while (!work_.empty()) {
      const Use use = work_.back();
      work_.pop_back();
      follow(use);
    }
  }

  [[nodiscard]] bool needs_register(Reg reg) const { return register_needed_[reg]; }
  [[nodiscard]] bool needs_branch(NodeId node) const { return branch_needed_[node]; }

 private:
  /// An operation in a node, or the node's branch when null.
  using Use = std::pair<NodeId, const Op*>;

  void index_node(NodeId id, Allowance& allowance) {
    const Node& node = program_.nodes[id];
    for (const Op& op : node.ops) (is_barrier(op.code) ? work_ : writers_[op.result]).emplace_back(id, &op);
    for (const NodeId next : node.next) {
      for (NodeId at = next; at != node.join; at = program_.nodes[at].join) {
        allowance.spend(1);
        deciders_[at].push_back(id);
      }
    }
  }

  void follow(const Use& use) {
    const auto [id, op] = use;
    if (op != nullptr) {
      for (const Reg input : op->inputs) need_register(input);
    } else if (program_.nodes[id].condition != kNoReg) {
      need_register(program_.nodes[id].condition);
    }
    if (node_needed_[id]) return;
    node_needed_[id] = true;
    for (const NodeId decider : deciders_[id]) {
      if (!branch_needed_[decider]) work_.emplace_back(decider, nullptr);
      branch_needed_[decider] = true;
    }
  }

  void need_register(Reg reg) {
    if (!register_needed_[reg]) work_.insert(work_.end(), writers_[reg].begin(), writers_[reg].end());
    register_needed_[reg] = true;
  }

  const Program& program_;
  Edges deciders_;
  std::vector<std::vector<Use>> writers_;
  std::vector<bool> register_needed_;
  std::vector<bool> node_needed_;
  std::vector<bool> branch_needed_;
  std::vector<Use> work_;
};

void drop_unneeded(Program& program) {
  const Dependences dependences(program, program.allowance);
  std::vector<Reg> number(program.registers, kNoReg);
  program.registers = 0;
  for (Reg reg = 0; reg < number.size(); ++reg) {
    if (dependences.needs_register(reg)) number[reg] = program.registers++;
  }
  const auto renumber = [&](Reg& reg) { reg = reg == kNoReg ? kNoReg : number[reg]; };
  for (Seed& seed : program.seeds) renumber(seed.reg);
  std::erase_if(program.seeds, [](const Seed& seed) { return seed.reg == kNoReg; });
  for (NodeId id = 0; id < program.nodes.size(); ++id) {
    Node& node = program.nodes[id];
    if (node.condition != kNoReg && !dependences.needs_branch(id)) make_jump(node, node.join);
    renumber(node.condition);
    std::erase_if(node.ops, [&](const Op& op) { return !is_barrier(op.code) && number[op.result] == kNoReg; });
    for (Op& op : node.ops) {
      renumber(op.result);
      std::for_each(op.inputs.begin(), op.inputs.end(), renumber);
    }
  }
}

/// Most nodes are empty by now; joining them up keeps each turn of a loop cheap.
void merge_chains(Program& program) {
  std::vector<bool> seen(program.nodes.size());
  const Edges forward = successors(program);
  const std::vector<NodeId> reachable = postorder(forward, program.entry, seen);
  std::vector<std::uint32_t> ways_in(program.nodes.size());
  ways_in[program.entry] = 1;
  for (const NodeId id : reachable) {
    for (const NodeId next : forward[id]) ++ways_in[next];
  }
  // From the head of each chain, so that an operation moves once.
  std::vector<bool> merged(program.nodes.size());
  for (auto id = reachable.rbegin(); id != reachable.rend(); ++id) {
    Node& node = program.nodes[*id];
    while (!merged[*id] && node.condition == kNoReg && node.next[0] != program.exit && ways_in[node.next[0]] == 1) {
      merged[node.next[0]] = true;
      Node& tail = program.nodes[node.next[0]];
      std::move(tail.ops.begin(), tail.ops.end(), std::back_inserter(node.ops));
      node.condition = tail.condition;
      node.next = tail.next;
      node.branch = tail.branch;
    }
  }
}

}  // namespace

Program slice(Program program) {
  drop_paths_to_traps(program);
  mark_plain_returns(program);
  find_joins(program);
  drop_unneeded(program);
  merge_chains(program);
  order_nodes(program);
  return program;
}

}  // namespace ptxtune::gate
