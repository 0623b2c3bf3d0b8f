#include "gate/walk.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "gate/graph.hpp"
#include "gate/meetings.hpp"
#include "gate/scalar.hpp"
#include "gate/uniformity.hpp"

namespace ptxtune::gate {
namespace {

constexpr std::uint64_t kStepsPerNode = 16;

class Walker {
 public:
  Walker(const Program& program, Evaluator& evaluator, std::vector<Value> registers)
      : program_(program),
        evaluator_(evaluator),
        registers_(std::move(registers)),
        holders_(registers_.size()),
        all_(thread_range(0, evaluator.threads())) {}

  std::optional<Trouble> run(std::uint64_t steps) {
    send(all_, program_.entry);
    while (!waiting_.empty() && !stopped_) {
      if (evaluator_.effort() > steps) {
        keep_gravest(trouble_, Trouble{.kind = Trouble::Kind::kTooLong});
        return trouble_;
      }
      const auto [id, threads] = *waiting_.begin();
      waiting_.erase(waiting_.begin());
      here_ = id;
      active_ = threads;
      run_node(program_.nodes[id]);
    }
    if (!stopped_ && arrivals_complete_ && needs_meetings_)
      keep_gravest(trouble_, check_meetings(arrivals_, evaluator_.threads(), returned_));
    return trouble_;
  }

 private:
  struct Split {
    NodeId node = 0;
    ThreadSet threads;
    ThreadSet taken;
  };

  [[nodiscard]] const ThreadSet* active_or_all() const { return active_ == all_ ? nullptr : &active_; }

  void send(const ThreadSet& threads, NodeId target) {
    if (threads.any() && target != program_.exit) waiting_[target] |= threads;
  }

  void run_node(const Node& node) {
    evaluator_.spend(kStepsPerNode);
    for (const Op& op : node.ops) {
      if (is_barrier(op.code)) {
        arrive(op);
      } else {
        assign(op.result, evaluator_.evaluate(op, registers_, active_or_all()));
      }
      if (stopped_) return;
    }
    if (node.condition == kNoReg) {
      send(active_, node.next[0]);
    } else if (const Value& condition = registers_[node.condition];
               condition.is_known() && condition.slopes == Slopes{}) {
      take_branch(node, threads_where(condition) & active_);
    } else {
      skip_to_join(node);
    }
  }

  void assign(Reg reg, Value value) {
    const bool others_hold_it = active_ != all_ && (holders_[reg] & ~active_ & ~returned_).any();
    registers_[reg] = others_hold_it ? evaluator_.blend(active_, std::move(value), registers_[reg]) : std::move(value);
    holders_[reg] |= active_;
  }

  void take_branch(const Node& node, const ThreadSet& taken) {
    if (taken.any() && taken != active_) {
      splits_.push_back({here_, active_, taken});
      evaluator_.spend(evaluator_.threads());
    }
    for (const bool side : {false, true}) {
      const ThreadSet threads = side ? taken : active_ & ~taken;
      const NodeId next = node.next[side ? 1 : 0];
      if (program_.nodes[next].only_returns && threads != all_) {
        returned_ |= threads;
      } else {
        send(threads, next);
      }
    }
  }

  void skip_to_join(const Node& node) {
    const Site origin = registers_[node.condition].origin;
    std::vector<Value> after = registers_;
    Proof proof = prove_region(program_, here_, evaluator_, after, active_or_all());
    for (const Reg reg : proof.changed) assign(reg, std::move(after[reg]));
    send(active_, node.join);
    if (!proof.doubt) return;
    if (proof.doubt->origin == nullptr) {
      proof.doubt->branch = node.branch;
      proof.doubt->origin = origin;
    }
    keep_gravest(trouble_, proof.doubt);
    arrivals_complete_ = false;
    // Threads elsewhere may be on their way to the barriers just skipped, and would seem to be alone there.
    stopped_ = (active_ | returned_) != all_;
  }

  /// The branch that last parted one of `absent` from the active threads.
  [[nodiscard]] std::optional<NodeId> parting_branch(const ThreadSet& absent) const {
    const auto found = std::find_if(splits_.rbegin(), splits_.rend(), [&](const Split& split) {
      const ThreadSet not_taken = split.threads & ~split.taken;
      return ((split.taken & absent).any() && (not_taken & active_).any()) ||
             ((not_taken & absent).any() && (split.taken & active_).any());
    });
    return found == splits_.rend() ? std::nullopt : std::optional(found->node);
  }

  [[nodiscard]] Site site_of(std::optional<NodeId> branch) const {
    return branch ? program_.nodes[*branch].branch : nullptr;
  }

  void give_up(Trouble::Kind kind, const Op& op) {
    keep_gravest(trouble_, Trouble{.kind = kind, .barrier = op.site});
    stopped_ = true;
  }

  /// Whoever of `expected` is not here has passed this instruction by, or returned.
  void require(const ThreadSet& expected, const Op& op) {
    const ThreadSet absent = expected & ~active_;
    const ThreadSet working = absent & ~returned_;
    if (absent.none() || (working.none() && trouble_)) return;
    Trouble trouble{
        .kind = Trouble::Kind::kEarlyReturn, .barrier = op.site, .threads = working.any() ? working : absent};
    const std::optional<NodeId> branch = parting_branch(trouble.threads);
    trouble.branch = site_of(branch);
    if (working.any()) {
      // If every path from the branch comes here, the others are only late: two loops share one head.
      const std::vector<NodeId> region =
          branch ? region_of(program_, *branch, evaluator_.allowance()) : std::vector<NodeId>();
      const bool passed_by = std::binary_search(region.begin(), region.end(), here_);
      trouble.kind = passed_by && op.code != Code::kClusterSync ? Trouble::Kind::kBypass : Trouble::Kind::kUndecided;
      stopped_ = true;
    }
    keep_gravest(trouble_, trouble);
  }

  [[nodiscard]] ThreadSet whole_warps_of(const ThreadSet& threads) const {
    ThreadSet warps;
    for (std::uint32_t first = 0; first < evaluator_.threads(); first += kWarpSize) {
      const ThreadSet warp = thread_range(first, first + kWarpSize);
      if ((warp & threads).any()) warps |= warp;
    }
    return warps & all_;
  }

  void arrive(const Op& op) {
    if (op.code == Code::kHiddenSync) return give_up(Trouble::Kind::kHiddenCall, op);
    const bool is_for_all = op.code == Code::kClusterSync || (op.aligned && op.inputs.size() == 1);
    if (is_for_all) require(all_, op);
    if (op.code == Code::kClusterSync || stopped_) return;
    const Value& number = registers_[op.inputs[0]];
    const Value count = op.inputs.size() > 1 ? registers_[op.inputs[1]] : Value::constant(0);
    const auto is_settled = [](const Value& value) { return value.is_known() && value.slopes == Slopes{}; };
    if (!is_settled(number) || !is_settled(count)) return give_up(Trouble::Kind::kUndecided, op);
    needs_meetings_ |= !is_for_all || op.code != Code::kSync || !number.is_uniform();
    if (op.aligned && !is_for_all && active_ != all_) require(whole_warps_of(active_), op);
    for (ThreadSet rest = active_; rest.any() && !stopped_;) {
      const std::uint32_t first = first_thread(rest);
      ThreadSet alike = rest;
      for (std::uint32_t thread = first; (number.offsets || count.offsets) && thread < evaluator_.threads(); ++thread) {
        if (extended((number.at(thread) ^ number.at(first)) | (count.at(thread) ^ count.at(first)), kWord) != 0) {
          alike.reset(thread);
        }
      }
      record({&op, static_cast<std::uint32_t>(number.at(first)), static_cast<std::uint32_t>(count.at(first)), alike});
      rest &= ~alike;
    }
  }

  void record(Arrival arrival) {
    if (arrival.number >= kBarrierNumbers || arrival.count % kWarpSize != 0) {
      return give_up(Trouble::Kind::kBadOperands, *arrival.op);
    }
    const bool is_plain = arrival.threads == all_ && arrival.count == 0;
    if (active_ != all_) arrival.branch = site_of(parting_branch(all_ & ~active_));
    evaluator_.spend(is_plain ? kStepsPerNode : evaluator_.threads());
    arrivals_.push_back(arrival);
  }

  const Program& program_;
  Evaluator& evaluator_;
  std::vector<Value> registers_;
  std::vector<ThreadSet> holders_;  ///< For each register, the threads that have assigned it.
  ThreadSet all_;
  std::map<NodeId, ThreadSet> waiting_;
  NodeId here_ = 0;
  ThreadSet active_;
  ThreadSet returned_;
  std::vector<Split> splits_;
  std::vector<Arrival> arrivals_;
  bool arrivals_complete_ = true;
  bool needs_meetings_ = false;  ///< Some arrival is of a kind that require() does not settle.
  bool stopped_ = false;
  std::optional<Trouble> trouble_;
};

}  // namespace

std::optional<Trouble> walk(const Program& program, Evaluator& evaluator, std::vector<Value> registers,
                            std::uint64_t steps) {
  return Walker(program, evaluator, std::move(registers)).run(steps);
}

}  // namespace ptxtune::gate
