#include "gate/parameters.hpp"

#include <algorithm>

namespace ptxtune::gate {
namespace {

using OperandKind = ptx::Operand::Kind;

void note_assignment(const ptx::Operand& target, const ptx::Operand* source,
                     std::vector<std::optional<const ptx::Operand*>>& copied_from) {
  if (target.kind == OperandKind::kRegister) copied_from[target.index] = copied_from[target.index] ? nullptr : source;
  if (target.kind == OperandKind::kAddress) return;
  for (const ptx::Operand& item : target.items) note_assignment(item, nullptr, copied_from);
}

bool is_in_parameter_space(const ptx::Instruction& instruction) {
  return std::any_of(instruction.modifiers.begin(), instruction.modifiers.end(),
                     [](std::string_view modifier) { return modifier.starts_with("param"); });
}

}  // namespace

std::shared_ptr<CallSlot>* Parameters::find_slot(const ptx::Operand& variable) {
  const OperandKind kind = variable.kind;
  if (kind != OperandKind::kParameter && kind != OperandKind::kResult && kind != OperandKind::kLocal) return nullptr;
  std::shared_ptr<CallSlot>& slot = slots_[{kind, variable.index}];
  if (!slot) slot = std::make_shared<CallSlot>();
  return &slot;
}

void Parameters::share(const ptx::Operand& own, Parameters& caller, const ptx::Operand& callers) {
  if (const auto* slot = caller.find_slot(callers)) slots_[{own.kind, own.index}] = *slot;
}

void Parameters::forget(const ptx::Operand& variable) {
  const bool is_element = variable.kind == OperandKind::kAddress;
  if (const auto* slot = find_slot(is_element ? variable.items[0] : variable)) (*slot)->untracked = true;
}

const ptx::Operand& Parameters::behind_copies(const ptx::Operand& base) {
  if (base.kind != OperandKind::kRegister || !function_.is_entry) return base;
  if (copied_from_.empty()) {
    copied_from_.resize(function_.registers.size());
    for (const ptx::Instruction& instruction : function_.instructions) {
      const auto& operands = instruction.operands;
      const bool is_copy = instruction.opcode == "mov" && operands.size() == 2 && operands[1].value == 0;
      if (!operands.empty()) note_assignment(operands[0], is_copy ? &operands[1] : nullptr, copied_from_);
    }
  }
  constexpr int kLongestChain = 8;
  const ptx::Operand* origin = &base;
  for (int step = 0; step < kLongestChain && origin->kind == OperandKind::kRegister; ++step) {
    origin = copied_from_[origin->index].value_or(nullptr);
    if (origin == nullptr) return base;
  }
  return *origin;
}

Reg Parameters::load(Builder& builder, const ptx::Operand& base, std::int64_t offset, std::uint32_t bytes) {
  if (function_.is_entry && base.kind == OperandKind::kParameter) {
    return builder.argument(base.index, static_cast<std::uint64_t>(offset), bytes);
  }
  if (const auto* slot = find_slot(base); slot != nullptr && !(*slot)->untracked) {
    const auto piece = (*slot)->pieces.find(offset);
    if (piece != (*slot)->pieces.end() && piece->second.bytes >= bytes) return piece->second.reg;
  }
  return builder.compute(Code::kOpaque, {}, {});
}

void Parameters::store(Builder& builder, const ptx::Operand& base, std::int64_t offset, std::uint32_t bytes,
                       Reg value) {
  const auto* found = find_slot(base);
  if (found == nullptr) return;
  CallSlot& slot = **found;
  builder.spend(slot.pieces.size());
  for (const auto& [start, piece] : slot.pieces) {
    const bool is_same = start == offset && piece.bytes == bytes;
    slot.untracked |= !is_same && start < offset + bytes && offset < start + piece.bytes;
  }
  const auto [entry, is_new] = slot.pieces.try_emplace(offset);
  if (is_new) entry->second = {builder.add_registers(1), bytes};
  builder.assign(entry->second.reg, Code::kCopy, {}, {value});
}

bool Parameters::decode(Builder& builder, Operands& operands) {
  const ptx::Instruction& instruction = operands.instruction();
  if (instruction.opcode == "mov" && !function_.is_entry) forget(operands.at(1));
  const bool is_load = instruction.opcode == "ld";
  if ((!is_load && instruction.opcode != "st") || !is_in_parameter_space(instruction)) return false;
  const ptx::Operand& address = operands.at(is_load ? 1 : 0);
  const ptx::Operand& data = operands.at(is_load ? 0 : 1);
  if (address.items.size() != 1 || address.value < 0 || address.value > std::numeric_limits<std::int32_t>::max()) {
    if (!is_load) forget(address);
    return false;
  }
  const ptx::Operand& base = behind_copies(address.items[0]);
  const std::uint32_t bytes = ptx::type_bytes(instruction.modifiers.back());
  const std::optional<Type> type = integer_type(instruction.modifiers.back());
  for (std::size_t i = 0; i < std::max<std::size_t>(data.items.size(), 1); ++i) {
    const ptx::Operand& element = data.items.empty() ? data : data.items[i];
    const std::int64_t offset = address.value + static_cast<std::int64_t>(i * bytes);
    if (is_load) {
      const Reg value = load(builder, base, offset, bytes);
      operands.write(element, type ? builder.compute(Code::kExtend, *type, {value}) : value);
    } else {
      store(builder, base, offset, bytes, operands.read(element));
    }
  }
  return true;
}

}  // namespace ptxtune::gate
