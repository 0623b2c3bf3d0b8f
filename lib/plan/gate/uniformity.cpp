#include "gate/uniformity.hpp"

#include <algorithm>
#include <utility>

#include "gate/graph.hpp"
#include "gate/scalar.hpp"

namespace ptxtune::gate {
namespace {

/// Holds one value for each register, whatever the place. Compilers assign most registers once, so little is lost.
class Prover {
 public:
  Prover(const Program& program, Evaluator& evaluator, std::vector<Value>& registers, const ThreadSet* active)
      : program_(program),
        evaluator_(evaluator),
        registers_(registers),
        active_(active),
        nodes_(program.nodes.size()),
        states_(program.registers) {}

  void reach(NodeId node) { changed_ |= !std::exchange(nodes_[node].reached, true); }

  /// `nodes` rise, and `start` is a branch to follow without running its node.
  Proof run(const std::vector<NodeId>& nodes, std::optional<NodeId> start) {
    do {
      changed_ = false;
      evaluator_.spend(nodes_.size() + states_.size());
      if (start) follow_branch(*start);
      for (const NodeId node : nodes) {
        if (nodes_[node].reached) visit(node);
      }
    } while (changed_);
    return conclude(nodes);
  }

 private:
  struct NodeState {
    bool reached = false;
    bool splits = false;
    std::optional<NodeId> split_by;  ///< A branch that may have sent some threads another way.
    std::uint64_t visited_at = 0;
  };
  struct RegisterState {
    bool assigned = false;
    bool assigned_apart = false;  ///< By some threads without the others.
    std::uint64_t changed_at = 0;
  };

  void visit(NodeId id) {
    const std::uint64_t since = std::exchange(nodes_[id].visited_at, ++clock_);
    const bool apart = nodes_[id].split_by.has_value();
    const auto is_fresh = [&](Reg reg) { return states_[reg].changed_at >= since; };
    for (const Op& op : program_.nodes[id].ops) {
      if (is_barrier(op.code) || (since > 0 && std::none_of(op.inputs.begin(), op.inputs.end(), is_fresh))) continue;
      const bool members_unknown = apart && is_collective(op.code);
      assign(op.result, members_unknown ? Value::unknown(false, op.site) : evaluator_.evaluate(op, registers_, active_),
             id);
    }
    follow_branch(id);
  }

  void assign(Reg reg, const Value& value, NodeId id) {
    RegisterState& state = states_[reg];
    const std::optional<NodeId> split_by = nodes_[id].split_by;
    state.assigned = true;
    state.assigned_apart |= split_by.has_value();
    Value merged = either(registers_[reg], value);
    if (state.assigned_apart && merged.kind == Value::Kind::kUniform) {
      merged = Value::unknown(false, split_by ? condition_of(*split_by).origin : merged.origin);
    }
    const bool gains_origin = registers_[reg].origin == nullptr && merged.origin != nullptr;
    if (merged.kind == registers_[reg].kind && !gains_origin) return;
    registers_[reg] = std::move(merged);
    state.changed_at = clock_;
    changed_ = true;
  }

  [[nodiscard]] const Value& condition_of(NodeId id) const { return registers_[program_.nodes[id].condition]; }

  void follow_branch(NodeId id) {
    const Node& node = program_.nodes[id];
    if (node.condition == kNoReg || condition_of(id).is_constant()) {
      reach(node.next[node.condition == kNoReg ? 0 : condition_of(id).base % 2]);
      return;
    }
    for (const NodeId next : node.next) reach(next);
    if (condition_of(id).is_uniform() || std::exchange(nodes_[id].splits, true)) return;
    // A branch inside a region that is split already has its own region inside that one.
    if (nodes_[id].split_by) return;
    changed_ = true;
    for (const NodeId inside : region_of(program_, id, evaluator_.allowance())) {
      if (nodes_[inside].split_by) continue;
      nodes_[inside].split_by = id;
      nodes_[inside].visited_at = 0;
    }
  }

  [[nodiscard]] bool is_for_whole_block(const Op& op) const {
    if (op.code == Code::kClusterSync) return true;
    const Value& number = registers_[op.inputs[0]];
    if (op.code == Code::kArrive || !number.is_uniform()) return false;
    if (number.is_constant() && extended(number.base, kWord) >= kBarrierNumbers) return false;
    const Value& count = registers_[op.inputs.back()];
    return op.inputs.size() == 1 || (evaluator_.threads() > 0 && count.is_constant() &&
                                     extended(count.base, kWord) == counted_threads(evaluator_.threads()));
  }

  [[nodiscard]] std::optional<Trouble> doubt_about(const Op& op, NodeId id) const {
    if (op.code == Code::kHiddenSync) return Trouble{.kind = Trouble::Kind::kHiddenCall, .barrier = op.site};
    if (const std::optional<NodeId> split_by = nodes_[id].split_by) {
      return Trouble{
          .barrier = op.site, .branch = program_.nodes[*split_by].branch, .origin = condition_of(*split_by).origin};
    }
    if (active_ != nullptr || !is_for_whole_block(op)) return Trouble{.barrier = op.site};
    return std::nullopt;
  }

  [[nodiscard]] Proof conclude(const std::vector<NodeId>& nodes) const {
    Proof proof;
    for (const NodeId id : nodes) {
      for (const Op& op : program_.nodes[id].ops) {
        if (!nodes_[id].reached || !is_barrier(op.code)) continue;
        proof.meets_barrier = true;
        keep_gravest(proof.doubt, doubt_about(op, id));
      }
    }
    for (Reg reg = 0; reg < states_.size(); ++reg) {
      if (states_[reg].assigned) proof.changed.push_back(reg);
    }
    return proof;
  }

  const Program& program_;
  Evaluator& evaluator_;
  std::vector<Value>& registers_;
  const ThreadSet* active_;
  std::vector<NodeState> nodes_;
  std::vector<RegisterState> states_;
  std::uint64_t clock_ = 0;
  bool changed_ = false;
};

}  // namespace

Proof prove_program(const Program& program, Evaluator& evaluator, std::vector<Value>& registers) {
  Prover prover(program, evaluator, registers, nullptr);
  prover.reach(program.entry);
  std::vector<NodeId> nodes(program.nodes.size());
  for (NodeId id = 0; id < nodes.size(); ++id) nodes[id] = id;
  return prover.run(nodes, std::nullopt);
}

Proof prove_region(const Program& program, NodeId branch, Evaluator& evaluator, std::vector<Value>& registers,
                   const ThreadSet* active) {
  return Prover(program, evaluator, registers, active).run(region_of(program, branch, evaluator.allowance()), branch);
}

}  // namespace ptxtune::gate
