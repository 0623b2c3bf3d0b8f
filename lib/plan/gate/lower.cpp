#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "gate/decode.hpp"
#include "gate/parameters.hpp"
#include "gate/program.hpp"

namespace ptxtune::gate {
namespace {

constexpr std::size_t kMaxInlinedInstructions = 200'000;
constexpr std::size_t kMaxCallDepth = 32;

/// One inlined copy of a function.
struct Frame {
  const ptx::Function& function;
  Reg first_register;
  NodeId after_return;
  Parameters parameters{function};
  std::map<std::uint32_t, NodeId> labels{};  ///< By instruction.
};

/// The parts of `call (results), target, (arguments)`.
struct Call {
  std::vector<ptx::Operand> results;
  const ptx::Function* callee = nullptr;  ///< Null when called through a pointer.
  std::vector<ptx::Operand> arguments;
};

Call call_of(const ptx::Module& module, const ptx::Instruction& instruction) {
  Call call;
  for (const ptx::Operand& operand : instruction.operands) {
    if (operand.kind == ptx::Operand::Kind::kFunction) call.callee = &module.functions[operand.index];
    if (operand.kind != ptx::Operand::Kind::kList) continue;
    (&operand == instruction.operands.data() ? call.results : call.arguments) = operand.items;
  }
  return call;
}

/// Whether a call that is not followed could come to a barrier or end its thread. Null stands for any function.
bool may_synchronise(const ptx::Module& module, const ptx::Function* callee, Allowance& allowance) {
  if (callee != nullptr && (callee->name == "vprintf" || callee->name == "malloc" || callee->name == "free"))
    return false;
  std::vector<const ptx::Function*> reached;
  std::set<const ptx::Function*> seen;
  const auto add = [&](const ptx::Function& function) {
    if (!seen.insert(&function).second) return;
    allowance.spend(1 + function.instructions.size());
    reached.push_back(&function);
  };
  bool reaches_all = false;
  const auto reach = [&](const ptx::Function* target) {
    if (target != nullptr && target->has_body) return add(*target);
    if (std::exchange(reaches_all, true)) return;
    for (const ptx::Function& function : module.functions) {
      if (!function.is_entry) add(function);
    }
  };
  reach(callee);
  for (std::size_t done = 0; done < reached.size();) {
    for (const ptx::Instruction& instruction : reached[done++]->instructions) {
      const std::string_view opcode = instruction.opcode;
      if (opcode == "exit" || opcode == "barrier" || (opcode == "bar" && !instruction.has("warp"))) return true;
      if (opcode == "call") reach(call_of(module, instruction).callee);
    }
  }
  return false;
}

class Lowering {
 public:
  explicit Lowering(const ptx::Module& module) : module_(module) {}

  Program run(const ptx::Function& entry) {
    program_.exit = builder_.add_nodes(1);
    program_.entry = builder_.add_nodes(1);
    builder_.move_to(program_.entry);
    Frame frame{entry, builder_.add_registers(entry.registers.size()), program_.exit};
    lower_body(frame);
    return std::move(program_);
  }

 private:
  void lower_body(Frame& frame) {
    const std::vector<ptx::Instruction>& instructions = frame.function.instructions;
    stack_.push_back(&frame.function);
    lowered_ += instructions.size();
    for (const ptx::Instruction& instruction : instructions) add_labels(frame, instruction.operands);
    for (const std::vector<ptx::Operand>& targets : frame.function.target_lists) add_labels(frame, targets);
    auto label = frame.labels.begin();
    for (std::uint32_t index = 0; index <= instructions.size(); ++index) {
      if (label != frame.labels.end() && label->first == index) builder_.fall_into((label++)->second);
      if (index < instructions.size()) lower_guarded(frame, instructions[index]);
    }
    builder_.fall_into(frame.after_return);
    stack_.pop_back();
  }

  void add_labels(Frame& frame, const std::vector<ptx::Operand>& operands) {
    for (const ptx::Operand& operand : operands) {
      if (operand.kind != ptx::Operand::Kind::kLabel || frame.labels.contains(operand.index)) continue;
      frame.labels[operand.index] = builder_.add_nodes(1);
    }
  }

  static NodeId target_of(const Frame& frame, const ptx::Instruction& instruction, const ptx::Operand& label) {
    if (label.kind != ptx::Operand::Kind::kLabel) throw InputError("PTX line {}: expected a label", instruction.line);
    return frame.labels.at(label.index);
  }

  /// A guard becomes a branch around its instruction, so that the analyses know one kind of condition.
  void lower_guarded(Frame& frame, const ptx::Instruction& instruction) {
    builder_.set_site(&instruction);
    if (!instruction.guard) {
      lower_instruction(frame, instruction);
      return;
    }
    const Reg predicate = frame.first_register + instruction.guard->reg;
    const NodeId after = builder_.add_nodes(1);
    builder_.branch(instruction.guard->negated ? predicate : builder_.negation(predicate), after);
    lower_instruction(frame, instruction);
    builder_.fall_into(after);
  }

  void lower_instruction(Frame& frame, const ptx::Instruction& instruction) {
    Operands operands(builder_, instruction, frame.first_register);
    const std::string_view opcode = instruction.opcode;
    if (opcode == "bra") {
      builder_.jump(target_of(frame, instruction, operands.at(0)));
    } else if (opcode == "brx") {
      lower_switch(frame, operands);
    } else if (opcode == "ret" || opcode == "exit") {
      builder_.jump(opcode == "ret" ? frame.after_return : program_.exit);
    } else if (opcode == "trap") {
      trap();
    } else if (opcode == "call") {
      lower_call(frame, operands);
    } else if (!frame.parameters.decode(builder_, operands)) {
      decode(builder_, operands);
    }
  }

  void trap() {
    builder_.node().traps = true;
    builder_.jump(program_.exit);
  }

  void lower_switch(const Frame& frame, Operands& operands) {
    const ptx::Operand& list = operands.at(1);
    if (list.kind != ptx::Operand::Kind::kTargetList) {
      throw InputError("PTX line {}: expected a list of branch targets", operands.instruction().line);
    }
    std::uint64_t position = 0;
    for (const ptx::Operand& label : frame.function.target_lists[list.index]) {
      const Reg chosen = builder_.compute(Code::kEqual, kWord, {operands.read(0), builder_.constant(position++)});
      builder_.branch(chosen, target_of(frame, operands.instruction(), label));
    }
    trap();
  }

  [[nodiscard]] bool can_inline(const Call& call) const {
    const ptx::Function* callee = call.callee;
    return callee != nullptr && callee->has_body && !callee->is_entry && stack_.size() < kMaxCallDepth &&
           lowered_ + callee->instructions.size() < kMaxInlinedInstructions &&
           std::find(stack_.begin(), stack_.end(), callee) == stack_.end() &&
           call.arguments.size() == callee->parameters.size() && call.results.size() == callee->results.size();
  }

  void lower_call(Frame& frame, Operands& operands) {
    const Call call = call_of(module_, operands.instruction());
    if (call.callee != nullptr && call.callee->name == "__assertfail") {
      trap();
    } else if (can_inline(call)) {
      inline_call(frame, operands, call);
    } else {
      builder_.node().works = true;
      const auto [known, is_new] = synchronises_.try_emplace(call.callee);
      if (is_new) known->second = may_synchronise(module_, call.callee, program_.allowance);
      if (known->second) builder_.barrier(Code::kHiddenSync, false, {});
      for (const ptx::Operand& result : call.results) {
        operands.write_all(result, Code::kOpaque, {});
        frame.parameters.forget(result);
      }
    }
  }

  void inline_call(Frame& caller, Operands& operands, const Call& call) {
    const ptx::Function& callee = *call.callee;
    Frame frame{callee, builder_.add_registers(callee.registers.size()), builder_.add_nodes(1)};
    for (std::uint32_t i = 0; i < call.arguments.size(); ++i) {
      frame.parameters.share({.kind = ptx::Operand::Kind::kParameter, .index = i}, caller.parameters,
                             call.arguments[i]);
      if (const auto reg = callee.parameters[i].reg) {
        builder_.assign(frame.first_register + *reg, Code::kCopy, {}, {operands.read(call.arguments[i])});
      }
    }
    for (std::uint32_t i = 0; i < call.results.size(); ++i) {
      frame.parameters.share({.kind = ptx::Operand::Kind::kResult, .index = i}, caller.parameters, call.results[i]);
    }
    lower_body(frame);
    builder_.set_site(&operands.instruction());
    for (std::size_t i = 0; i < call.results.size(); ++i) {
      const auto reg = callee.results[i].reg;
      operands.write(call.results[i], reg ? frame.first_register + *reg : builder_.compute(Code::kOpaque, {}, {}));
    }
  }

  const ptx::Module& module_;
  Program program_;
  Builder builder_{program_};
  std::vector<const ptx::Function*> stack_;
  std::map<const ptx::Function*, bool> synchronises_;
  std::size_t lowered_ = 0;
};

}  // namespace

Program lower(const ptx::Module& module, const ptx::Function& entry) { return Lowering(module).run(entry); }

}  // namespace ptxtune::gate
