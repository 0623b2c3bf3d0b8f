#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "gate/decode.hpp"

namespace ptxtune::gate {

/// A .param variable of a call, held as one register for each piece that is stored into it.
struct CallSlot {
  struct Piece {
    Reg reg = 0;
    std::uint32_t bytes = 0;
  };
  std::map<std::int64_t, Piece> pieces;  ///< By offset.
  bool untracked = false;                ///< Pieces overlap, or its address is taken.
};

/// The .param variables of one inlined copy of a function. A callee shares its caller's slots.
class Parameters {
 public:
  explicit Parameters(const ptx::Function& function) : function_(function) {}

  /// Makes a parameter or result the same as a variable of the caller.
  void share(const ptx::Operand& own, Parameters& caller, const ptx::Operand& callers);
  /// For the result of a call that is not followed.
  void forget(const ptx::Operand& variable);
  /// Lowers a load or store in the parameter space; false for any other instruction.
  bool decode(Builder& builder, Operands& operands);

 private:
  std::shared_ptr<CallSlot>* find_slot(const ptx::Operand& variable);
  [[nodiscard]] const ptx::Operand& behind_copies(const ptx::Operand& base);
  Reg load(Builder& builder, const ptx::Operand& base, std::int64_t offset, std::uint32_t bytes);
  void store(Builder& builder, const ptx::Operand& base, std::int64_t offset, std::uint32_t bytes, Reg value);

  const ptx::Function& function_;
  std::map<std::pair<ptx::Operand::Kind, std::uint32_t>, std::shared_ptr<CallSlot>> slots_;
  /// For each register, the source of the `mov` that is its only assignment; filled when first needed.
  std::vector<std::optional<const ptx::Operand*>> copied_from_;
};

}  // namespace ptxtune::gate
