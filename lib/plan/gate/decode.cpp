#include "gate/decode.hpp"

#include <unordered_set>

namespace ptxtune::gate {
namespace {

/// Those that add a carry are left out: it is an input that no operand names.
bool is_pure(std::string_view opcode) {
  static const std::unordered_set<std::string_view> opcodes = {
      "abs",  "add",  "and",   "bfe",  "bfi", "bfind", "bmsk", "brev", "clz",  "cnot",  "copysign", "cos",   "cvt",
      "cvta", "div",  "dp2a",  "dp4a", "ex2", "fma",   "fns",  "lg2",  "lop3", "mad",   "mad24",    "max",   "min",
      "mov",  "mul",  "mul24", "neg",  "not", "or",    "popc", "prmt", "rcp",  "rem",   "rsqrt",    "sad",   "selp",
      "set",  "setp", "shf",   "shl",  "shr", "sin",   "slct", "sqrt", "sub",  "szext", "tanh",     "testp", "xor"};
  return opcodes.contains(opcode);
}

/// Memory that no thread may change during the launch gives every thread the same for the same address.
bool loads_unchanging_memory(const ptx::Instruction& instruction) {
  return instruction.opcode == "ldu" ||
         (instruction.opcode == "ld" && (instruction.has("const") || instruction.has("nc")));
}

bool works_on_memory(const ptx::Instruction& instruction) {
  static const std::unordered_set<std::string_view> opcodes = {"st",    "atom",     "red",      "cp",       "sust",
                                                               "sured", "stmatrix", "multimem", "mbarrier", "wmma"};
  return opcodes.contains(instruction.opcode) && !instruction.has("local");
}

void decode_barrier(Builder& builder, Operands& operands) {
  const ptx::Instruction& instruction = operands.instruction();
  if (instruction.has("warp")) return;
  const bool aligned = instruction.opcode == "bar" || instruction.has("aligned");
  if (instruction.has("cluster")) {
    builder.barrier(Code::kClusterSync, aligned, {});
    return;
  }
  const bool reduces = instruction.has("red");
  std::vector<Reg> inputs{operands.read(reduces ? 1 : 0)};
  const bool has_count = operands.size() > (reduces ? 3U : 1U);
  if (has_count) inputs.push_back(operands.read(reduces ? 2 : 1));
  builder.barrier(instruction.has("arrive") ? Code::kArrive : Code::kSync, aligned, inputs);
  if (!reduces) return;
  const Code code = instruction.has("popc") ? Code::kBlockSum
                    : instruction.has("or") ? Code::kBlockMax
                                            : Code::kBlockMin;
  inputs[0] = operands.read(operands.size() - 1);
  operands.write(operands.at(0), builder.compute(code, kPredicate, inputs));
}

Code warp_code(const ptx::Instruction& instruction) {
  if (instruction.opcode == "shfl") {
    if (instruction.has("idx")) return Code::kShuffleIndex;
    if (instruction.has("bfly")) return Code::kShuffleXor;
    return instruction.has("up") ? Code::kShuffleUp : Code::kShuffleDown;
  }
  if (instruction.has("ballot")) return Code::kBallot;
  if (instruction.has("all") || instruction.has("min")) return Code::kWarpMin;
  if (instruction.has("any") || instruction.has("max")) return Code::kWarpMax;
  return instruction.has("add") ? Code::kWarpSum : Code::kOpaque;
}

void decode_warp_operation(Builder& builder, Operands& operands) {
  const ptx::Instruction& instruction = operands.instruction();
  const bool is_shuffle = instruction.opcode == "shfl";
  const std::vector<Reg> inputs = operands.sources();
  const bool is_modelled =
      instruction.has("sync") && !instruction.has("f32") && inputs.size() == (is_shuffle ? 4U : 2U);
  Type type{32, instruction.has("s32")};
  if (instruction.opcode == "vote") type = kPredicate;
  const Reg result = builder.compute(is_modelled ? warp_code(instruction) : Code::kOpaque, type, inputs);
  const ptx::Operand& target = operands.at(0);
  const bool is_pair = target.kind == ptx::Operand::Kind::kPair;
  operands.write(is_pair ? target.items[0] : target, result);
  if (is_pair) operands.write_all(target.items[1], Code::kOpaque, {});
}

}  // namespace

void decode(Builder& builder, Operands& operands) {
  const ptx::Instruction& instruction = operands.instruction();
  const std::string_view opcode = instruction.opcode;
  if (is_pure(opcode)) {
    if (!decode_arithmetic(builder, operands)) operands.write_all(operands.at(0), Code::kPure, operands.sources());
  } else if (loads_unchanging_memory(instruction)) {
    operands.write_all(operands.at(0), Code::kPure, operands.sources());
  } else if (opcode == "bar" || opcode == "barrier") {
    decode_barrier(builder, operands);
  } else if (opcode == "shfl" || opcode == "vote" || opcode == "redux") {
    decode_warp_operation(builder, operands);
  } else if (operands.size() > 0 && opcode != "nanosleep") {
    builder.node().works |= works_on_memory(instruction);
    operands.write_all(operands.at(0), Code::kOpaque, {});
  }
}

}  // namespace ptxtune::gate
