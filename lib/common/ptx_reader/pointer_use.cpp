#include "ptx_reader/pointer_use.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace ptxtune::ptx {
namespace {

/// What a register's value may come of: a bit for each parameter, and one for the module's own variables.
using Origins = std::uint64_t;
constexpr Origins kOwnVariable = Origins{1} << 63U;

/// The last parameters share a bit.
Origins origin_of_parameter(std::size_t index) { return Origins{1} << std::min<std::size_t>(index, 62); }

bool is_address(const Operand& operand) { return operand.kind == Operand::Kind::kAddress; }

/// 0 for an instruction that does not touch global memory.
std::uint32_t global_width(const Instruction& instruction) {
  constexpr std::uint32_t kOfCopies = 16;
  constexpr std::uint32_t kOfFragments = 32;
  constexpr std::array<std::string_view, 6> kOfTheirType{"ld", "ldu", "st", "atom", "red", "multimem"};
  const auto is_other_space = [](std::string_view word) {
    return word.starts_with("shared") || word.starts_with("param") || word == "local" || word == "const";
  };
  if (!instruction.has("global") && std::ranges::any_of(instruction.modifiers, is_other_space)) return 0;
  if (instruction.opcode == "wmma") return kOfFragments;
  if (instruction.opcode == "cp") {
    const bool has_size = !instruction.has("bulk") && instruction.operands.size() > 2;
    return has_size ? static_cast<std::uint32_t>(std::clamp<std::int64_t>(instruction.operands[2].value, 4, kOfCopies))
                    : kOfCopies;
  }
  if (std::ranges::count(kOfTheirType, instruction.opcode) == 0) return 0;
  std::uint32_t bytes = 1;
  for (const std::string_view word : instruction.modifiers) bytes = std::max(bytes, type_bytes(word));
  return bytes * (instruction.has("v2") ? 2 : instruction.has("v4") ? 4 : instruction.has("v8") ? 8 : 1);
}

/// Follows addresses through one function's registers, in no order.
class AddressTracer {
 public:
  AddressTracer(const Function& function, const std::vector<bool>& holds_address)
      : function_(function), holds_address_(holds_address), origins_(function.registers.size()) {
    while (std::exchange(changed_, false)) {
      for (const Instruction& instruction : function.instructions) follow(instruction);
    }
  }

  void add_to(PointerUse& use) const {
    constexpr std::array<std::string_view, 7> kOnBits{"and", "rem", "div", "bfe", "shl", "shr", "lop3"};
    for (const Instruction& instruction : function_.instructions) {
      if (std::ranges::count(kOnBits, instruction.opcode) > 0)
        use.reads_bits |= (sources_of(instruction) & ~kOwnVariable) != 0;
      const std::uint32_t width = global_width(instruction);
      // A copy has two addresses, and its spaces are named in their order.
      const auto shared =
          std::ranges::find_if(instruction.modifiers, [](auto word) { return word.starts_with("shared"); });
      bool is_shared = instruction.opcode == "cp" && shared < std::ranges::find(instruction.modifiers, "global");
      for (const Operand& operand : instruction.operands) {
        if (!is_address(operand) || std::exchange(is_shared, false)) continue;
        add_access(use, origins_of(operand), width);
        break;
      }
    }
  }

 private:
  static void add_access(PointerUse& use, Origins origins, std::uint32_t width) {
    if (origins == 0) use.widest_elsewhere = std::max(use.widest_elsewhere, width);
    for (std::size_t index = 0; index < use.widest.size(); ++index) {
      if ((origins & origin_of_parameter(index)) != 0) use.widest[index] = std::max(use.widest[index], width);
    }
  }

  [[nodiscard]] Origins origins_of(const Operand& operand) const {
    using enum Operand::Kind;
    if (operand.kind == kRegister) return origins_[operand.index];
    if (operand.kind == kLocal || operand.kind == kGlobal) return kOwnVariable;
    if (operand.kind == kParameter)
      return operand.index < holds_address_.size() && holds_address_[operand.index] ? origin_of_parameter(operand.index)
                                                                                    : 0;
    Origins all = 0;
    for (const Operand& item : operand.items) all |= origins_of(item);
    return all;
  }

  [[nodiscard]] Origins sources_of(const Instruction& instruction) const {
    Origins all = 0;
    for (std::size_t at = 1; at < instruction.operands.size(); ++at) all |= origins_of(instruction.operands[at]);
    return all;
  }

  void follow(const Instruction& instruction) {
    if (instruction.operands.empty() || is_address(instruction.operands[0])) return;
    if (std::ranges::none_of(instruction.operands, is_address))
      return mark(instruction.operands[0], sources_of(instruction));
    const bool loads_parameter =
        std::ranges::any_of(instruction.modifiers, [](auto word) { return word.starts_with("param"); });
    if (loads_parameter && type_bytes(instruction.modifiers.back()) == sizeof(std::uint64_t))
      mark(instruction.operands[0], sources_of(instruction) & ~kOwnVariable);
  }

  void mark(const Operand& target, Origins origins) {
    for (const Operand& item : target.items) mark(item, origins);
    if (target.kind != Operand::Kind::kRegister || function_.registers[target.index].type == "pred") return;
    changed_ |= (origins & ~origins_[target.index]) != 0;
    origins_[target.index] |= origins;
  }

  const Function& function_;
  const std::vector<bool>& holds_address_;
  std::vector<Origins> origins_;  ///< By register.
  bool changed_ = true;
};

}  // namespace

PointerUse pointer_use(const Module& module, const Function& entry, const std::vector<bool>& holds_address) {
  PointerUse use{.widest = std::vector<std::uint32_t>(holds_address.size(), 1)};
  AddressTracer(entry, holds_address).add_to(use);
  if (std::ranges::count(entry.instructions, "call", &Instruction::opcode) == 0) return use;
  const std::vector<bool> none;
  for (const Function& function : module.functions) {
    if (!function.is_entry) AddressTracer(function, none).add_to(use);
  }
  return use;
}

}  // namespace ptxtune::ptx
