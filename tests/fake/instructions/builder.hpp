#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "fake/instructions/type.hpp"
#include "fake/machine/address.hpp"
#include "fake/machine/program.hpp"
#include "ptx_reader/module.hpp"

namespace ptxtune::fake {

struct Address {
  Space space = Space::kGeneric;
  Slot base = 0;
  std::int64_t offset = 0;
};

/// Builds a Program. The function that decodes an instruction asks it for modifiers and operands, and emits through it.
class Builder {
 public:
  Builder(const ptx::Module& module, Program& program);

  void begin_function(std::uint32_t index);
  void begin_instruction(const ptx::Instruction& instruction);
  /// Rejects the instruction if a modifier was never taken.
  void end_instruction();
  void end_function();
  void end_program();

  [[nodiscard]] const ptx::Module& module() const { return module_; }
  [[nodiscard]] const ptx::Function& function() const { return *function_; }
  [[nodiscard]] Program& program() const { return program_; }
  [[nodiscard]] std::string_view opcode() const { return instruction_->opcode; }
  [[noreturn]] void reject(std::string_view why = "is unknown to the fake driver") const;

  /// Whether the modifier is there; it then counts as understood.
  bool take(std::string_view modifier);
  /// The first of these that is there, or empty.
  std::string_view take_any(std::initializer_list<std::string_view> modifiers);
  /// Takes all of these, and any that starts with one followed by "::".
  void ignore(std::initializer_list<std::string_view> modifiers);
  /// The `index`th type among the modifiers.
  [[nodiscard]] Type type(std::size_t index = 0) const;

  [[nodiscard]] std::size_t operand_count() const { return instruction_->operands.size(); }
  [[nodiscard]] const ptx::Operand& operand(std::size_t index) const;
  Slot source(const ptx::Operand& from, Type as = kU64);
  Slot source(std::size_t index, Type as = kU64) { return source(operand(index), as); }
  Slot target(const ptx::Operand& to);
  Slot target(std::size_t index = 0) { return target(operand(index)); }
  Slot predicate_source(const ptx::Operand& from);
  Slot predicate_target(const ptx::Operand& to);
  /// `space` is the state space that the instruction names, if any.
  Address address(const ptx::Operand& at, std::string_view space);
  /// The variable that an operand names, or null.
  [[nodiscard]] const ptx::Variable* variable(const ptx::Operand& named) const;
  Place place(const ptx::Operand& passed);

  Slot constant(std::uint64_t value);
  /// Lasts until the end of the instruction.
  Slot temporary();
  Slot temporary_predicate();

  /// The reference is good until the next one is emitted.
  Op& emit(Handler run, Slot out = 0, std::initializer_list<Slot> in = {});
  /// Emits into a temporary.
  Slot compute(Handler run, std::initializer_list<Slot> in);
  /// Whether `slot` is the newest temporary, and the last operation wrote it.
  [[nodiscard]] bool just_computed(Slot slot) const;
  /// Emits `run` with operand 0 as its result and the next `count` as its inputs.
  Op& emit_plain(Handler run, std::size_t count, Type as = kU64);

 private:
  Slot new_rows(std::uint32_t count);
  Slot register_slot(std::uint32_t index, bool predicate) const;
  Slot special(std::string_view name);
  std::vector<Place> lay_out(const std::vector<ptx::Variable>& variables, std::uint32_t& end);
  Address symbol(const ptx::Operand& named);
  Address shared_symbol(const ptx::Variable& declared);

  const ptx::Module& module_;
  Program& program_;
  const ptx::Function* function_ = nullptr;
  const ptx::Instruction* instruction_ = nullptr;
  std::uint64_t taken_ = 0;  ///< A bit for each modifier.
  std::size_t first_op_ = 0;
  std::vector<Slot> registers_;
  std::vector<Place> locals_;
  std::map<std::uint64_t, Slot> constants_;
  std::map<std::uint32_t, Slot> globals_;
  std::map<std::string_view, Slot> specials_;
  std::map<const ptx::Variable*, std::uint32_t> shared_offsets_;
  Slot dynamic_shared_ = 0;
  std::uint32_t dynamic_shared_align_ = 1;
  std::vector<Slot> temporaries_;
  std::size_t temporaries_used_ = 0;
  std::vector<Slot> temporary_predicates_;
  std::size_t temporary_predicates_used_ = 0;
};

}  // namespace ptxtune::fake
