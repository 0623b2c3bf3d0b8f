#include "ptx_reader/habits.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <utility>

namespace ptxtune::ptx {
namespace {

bool is_shared(const Instruction& instruction) {
  return instruction.opcode.ends_with("matrix") ||
         std::ranges::any_of(instruction.modifiers, [](auto word) { return word.starts_with("shared"); });
}

bool is_store(const Instruction& instruction) {
  return (instruction.opcode == "st" || instruction.opcode == "stmatrix") && instruction.operands.size() > 1;
}

bool stores_globally(const Instruction& instruction) {
  const auto is_private = [](std::string_view word) { return word == "local" || word.starts_with("param"); };
  return is_store(instruction) && !is_shared(instruction) && std::ranges::none_of(instruction.modifiers, is_private);
}

/// The registers whose values come of some instructions' results. A load from shared memory is taken to read what the
/// latest stores before it in the text wrote.
class Descent {
 public:
  Descent(const Function& function, const std::function<bool(const Instruction&)>& is_source)
      : marked_(function.registers.size()) {
    while (std::exchange(changed_, false)) {
      bool is_in_shared = false;
      bool was_loaded = true;
      for (const Instruction& instruction : function.instructions) {
        const std::span operands(instruction.operands);
        if (operands.empty()) continue;
        const bool is_fed = std::ranges::any_of(operands.subspan(1), [&](const Operand& one) { return holds(one); });
        if (is_store(instruction) && is_shared(instruction)) {
          is_in_shared = is_fed || (is_in_shared && !was_loaded);
          was_loaded = false;
        }
        if (operands[0].kind == Operand::Kind::kAddress) continue;
        const bool loads_shared = instruction.opcode.starts_with("ld") && is_shared(instruction);
        was_loaded |= loads_shared;
        if (is_fed || is_source(instruction) || (loads_shared && is_in_shared)) mark(operands[0]);
      }
    }
  }

  [[nodiscard]] bool holds(const Operand& operand) const {
    if (operand.kind == Operand::Kind::kRegister) return marked_[operand.index];
    return std::ranges::any_of(operand.items, [&](const Operand& item) { return holds(item); });
  }

 private:
  void mark(const Operand& target) {
    for (const Operand& item : target.items) mark(item);
    if (target.kind != Operand::Kind::kRegister || marked_[target.index]) return;
    marked_[target.index] = true;
    changed_ = true;
  }

  std::vector<bool> marked_;
  bool changed_ = true;
};

bool makes_integer_of_float(const Instruction& instruction) {
  const std::vector<std::string_view>& words = instruction.modifiers;
  if (instruction.opcode != "cvt" || words.size() < 2) return false;
  const std::string_view to = words[words.size() - 2];
  const bool is_of_float = words.back().starts_with('f') || words.back().starts_with("bf");
  const bool is_integer = (to.starts_with('s') || to.starts_with('u')) && type_bytes(to) > 0;
  return is_of_float && (is_integer || to.starts_with("e2m") || to.starts_with("e3m"));
}

bool is_integer_atomic(const Instruction& instruction) {
  const auto is_float = [](std::string_view word) { return word.starts_with('f') || word.starts_with("bf"); };
  return instruction.opcode == "atom" && std::ranges::none_of(instruction.modifiers, is_float);
}

bool is_constant_of_a_generator(const Operand& operand) {
  // Philox's two multipliers, and the step of XORWOW.
  constexpr std::array<std::uint32_t, 3> kConstants{0xD2511F53, 0xCD9E8D57, 362437};
  return operand.kind == Operand::Kind::kInteger &&
         std::ranges::count(kConstants, static_cast<std::uint32_t>(operand.value)) > 0;
}

bool names(const Operand& operand, const Parameters& parameters) {
  if (operand.kind == Operand::Kind::kParameter) return std::ranges::count(parameters.indexes, operand.index) > 0;
  return std::ranges::any_of(operand.items, [&](const Operand& item) { return names(item, parameters); });
}

}  // namespace

Habits habits_of(const Module& module, const std::optional<Parameters>& through) {
  Habits habits;
  for (const Function& function : module.functions) {
    std::optional<Descent> addresses;
    if (through && function.is_entry) {
      if (function.name != through->entry) continue;
      addresses.emplace(function, [&parameters = *through](const Instruction& instruction) {
        return names(instruction.operands.back(), parameters);
      });
    }
    const Descent rounded(function, makes_integer_of_float);
    const Descent counted(function, is_integer_atomic);
    for (const Instruction& instruction : function.instructions) {
      const std::vector<Operand>& operands = instruction.operands;
      habits.draws_random_numbers |= std::ranges::any_of(operands, is_constant_of_a_generator);
      if (!stores_globally(instruction) || (addresses && !addresses->holds(operands[0]))) continue;
      habits.rounds_to_integers |= rounded.holds(operands[1]);
      habits.orders_by_atomics |= counted.holds(operands[0]) != counted.holds(operands[1]);
    }
  }
  return habits;
}

}  // namespace ptxtune::ptx
