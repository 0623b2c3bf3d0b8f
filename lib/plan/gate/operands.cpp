#include <bit>

#include "base/error.hpp"
#include "gate/decode.hpp"

namespace ptxtune::gate {

std::optional<Type> integer_type(std::string_view name) {
  if (name == "pred") return kPredicate;
  if (name.size() < 2 || (name[0] != 'b' && name[0] != 'u' && name[0] != 's')) return std::nullopt;
  const std::string_view width = name.substr(1);
  if (width != "32" && width != "64" && width != "16" && width != "8") return std::nullopt;
  return Type{static_cast<std::uint8_t>(8 * ptx::type_bytes(name)), name[0] == 's'};
}

const ptx::Operand& Operands::at(std::size_t position) const {
  if (position >= size())
    throw InputError("PTX line {}: {} lacks an operand", instruction_.line, instruction_.mnemonic);
  return instruction_.operands[position];
}

Reg Operands::read(const ptx::Operand& operand) {
  using Kind = ptx::Operand::Kind;
  const auto value = static_cast<std::uint64_t>(operand.value);
  switch (operand.kind) {
    case Kind::kRegister: {
      Reg reg = first_register_ + operand.index;
      if (value != 0) reg = builder_.compute(Code::kAdd, {}, {reg, builder_.constant(value)});
      return operand.negated ? builder_.negation(reg) : reg;
    }
    case Kind::kSpecial:
      return builder_.special(operand.name);
    case Kind::kInteger:
      return builder_.constant(value);
    case Kind::kFloat32:
      if (!instruction_.has("f64")) return builder_.constant(value);
      return builder_.compute(Code::kWidenFloat, kWord, {builder_.constant(value)});
    case Kind::kFloat64:
      if (!instruction_.has("f32")) return builder_.constant(value);
      return builder_.constant(std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(value))));
    case Kind::kGlobal:
    case Kind::kFunction:
      return builder_.compute(Code::kPure, {}, {});
    default:
      return builder_.compute(Code::kOpaque, {}, {});
  }
}

void Operands::write(const ptx::Operand& operand, Reg value) {
  write_all(operand, operand.kind == ptx::Operand::Kind::kRegister ? Code::kCopy : Code::kPure, {value});
}

void Operands::write_all(const ptx::Operand& operand, Code code, const std::vector<Reg>& inputs) {
  if (operand.kind == ptx::Operand::Kind::kRegister) {
    builder_.assign(first_register_ + operand.index, code, {}, inputs);
  } else if (operand.kind != ptx::Operand::Kind::kAddress) {
    for (const ptx::Operand& item : operand.items) write_all(item, code, inputs);
  }
}

std::vector<Reg> Operands::sources() {
  std::vector<Reg> registers;
  registers.reserve(size());
  for (std::size_t position = 1; position < size(); ++position) collect(at(position), registers);
  return registers;
}

void Operands::collect(const ptx::Operand& operand, std::vector<Reg>& into) {
  if (operand.items.empty()) into.push_back(read(operand));
  for (const ptx::Operand& item : operand.items) collect(item, into);
}

}  // namespace ptxtune::gate
