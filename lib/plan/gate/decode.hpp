#pragma once

#include <optional>
#include <string_view>

#include "gate/builder.hpp"

namespace ptxtune::gate {

/// The integer, bit or predicate type of this name, such as "s32"; nullopt for any other word.
std::optional<Type> integer_type(std::string_view name);

/// The operands of one instruction, in a function whose registers start at `first_register`.
class Operands {
 public:
  Operands(Builder& builder, const ptx::Instruction& instruction, Reg first_register)
      : builder_(builder), instruction_(instruction), first_register_(first_register) {}

  [[nodiscard]] const ptx::Instruction& instruction() const { return instruction_; }
  [[nodiscard]] std::size_t size() const { return instruction_.operands.size(); }
  /// Throws InputError when the instruction has too few.
  [[nodiscard]] const ptx::Operand& at(std::size_t position) const;

  Reg read(const ptx::Operand& operand);
  Reg read(std::size_t position) { return read(at(position)); }
  /// Copies a value to an operand; a sink drops it.
  void write(const ptx::Operand& operand, Reg value);
  /// Makes each register in the operand a result of this operation.
  void write_all(const ptx::Operand& operand, Code code, const std::vector<Reg>& inputs);
  /// All that the operands after the first hold.
  std::vector<Reg> sources();

 private:
  void collect(const ptx::Operand& operand, std::vector<Reg>& into);

  Builder& builder_;
  const ptx::Instruction& instruction_;
  Reg first_register_;
};

/// Lowers an instruction that computes a value from its operands alone, where the gate can compute it too.
bool decode_arithmetic(Builder& builder, Operands& operands);
/// Lowers any instruction but those that transfer control or pass parameters.
void decode(Builder& builder, Operands& operands);

}  // namespace ptxtune::gate
