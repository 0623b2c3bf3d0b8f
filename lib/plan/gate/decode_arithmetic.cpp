#include <algorithm>
#include <bit>
#include <unordered_map>

#include "gate/decode.hpp"

namespace ptxtune::gate {
namespace {

/// Each method gives the register that holds the result, or kNoReg for a form that the gate does not compute.
class ArithmeticDecoder {
 public:
  ArithmeticDecoder(Builder& builder, Operands& operands)
      : builder_(builder), operands_(operands), instruction_(operands.instruction()) {}

  bool run() {
    if (instruction_.modifiers.empty() || instruction_.has("sat") || instruction_.has("relu")) return false;
    const std::string_view opcode = instruction_.opcode;
    const std::optional<Type> type = integer_type(instruction_.modifiers.back());
    if (opcode == "setp") return set_predicates(type);
    if (opcode == "mov") return move();
    Reg result = kNoReg;
    if (opcode == "selp") {
      result = builder_.compute(Code::kSelect, {}, {in(1), in(2), in(3)});
    } else if (opcode == "cvt") {
      result = convert(type);
    } else if (opcode == "set") {
      result = set_number(type);
    } else if (type) {
      type_ = *type;
      result = integer_result(opcode);
    }
    if (result != kNoReg) operands_.write(operands_.at(0), result);
    return result != kNoReg;
  }

 private:
  Reg in(std::size_t position) { return operands_.read(position); }
  Reg number(std::uint64_t value) { return builder_.constant(value); }
  Reg apply(Code code, Reg a, Reg b) { return builder_.compute(code, type_, {a, b}); }
  Reg extend(Reg value, Type type) { return builder_.compute(Code::kExtend, type, {value}); }
  Reg choose(Reg predicate, Reg a, Reg b) { return builder_.compute(Code::kSelect, {}, {a, b, predicate}); }

  Reg integer_result(std::string_view opcode) {
    static const std::unordered_map<std::string_view, Code> direct = {
        {"add", Code::kAdd},        {"sub", Code::kSubtract},     {"div", Code::kDivide},
        {"rem", Code::kRemainder},  {"and", Code::kAnd},          {"or", Code::kOr},
        {"xor", Code::kXor},        {"shl", Code::kShiftLeft},    {"shr", Code::kShiftRight},
        {"popc", Code::kCountOnes}, {"clz", Code::kLeadingZeros}, {"brev", Code::kReverseBits}};
    if (const auto found = direct.find(opcode); found != direct.end()) {
      return apply(found->second, in(1), operands_.size() > 2 ? in(2) : number(0));
    }
    if (opcode == "mul") return product();
    if (opcode == "mad") return builder_.compute(Code::kAdd, {}, {product(), in(3)});
    if (opcode == "neg") return apply(Code::kSubtract, number(0), in(1));
    if (opcode == "not") return apply(Code::kXor, in(1), number(~std::uint64_t{0}));
    if (opcode == "cnot") return apply(Code::kEqual, in(1), number(0));
    if (opcode == "min") return choose(apply(Code::kLess, in(1), in(2)), in(1), in(2));
    if (opcode == "max") return choose(apply(Code::kLess, in(1), in(2)), in(2), in(1));
    if (opcode == "abs") {
      return choose(apply(Code::kLess, in(1), number(0)), apply(Code::kSubtract, number(0), in(1)), in(1));
    }
    if (opcode == "mul24") return product24();
    if (opcode == "mad24") return apply(Code::kAdd, product24(), in(3));
    // Global addresses are the same in the generic space.
    if (opcode == "cvta") return instruction_.has("global") && type_.bits == 64 ? in(1) : kNoReg;
    return bits_result(opcode);
  }

  Reg bits_result(std::string_view opcode) {
    const bool has_mode = instruction_.modifiers.size() > 1;
    if (opcode == "bfind") return find_top_bit();
    if (opcode == "shf") return funnel_shift();
    if (opcode == "prmt" && !has_mode) return apply(Code::kPermuteBytes, joined_words(), in(3));
    if (opcode == "lop3" && !has_mode) return look_up_bits();
    if (opcode == "bfe") return extract_field();
    return opcode == "bfi" ? insert_field() : kNoReg;
  }

  Reg product() {
    if (instruction_.has("hi")) return apply(Code::kMultiplyHigh, in(1), in(2));
    if (!instruction_.has("wide")) return apply(Code::kMultiply, in(1), in(2));
    return builder_.compute(Code::kMultiply, {}, {extend(in(1), type_), extend(in(2), type_)});
  }

  Reg product24() {
    const Type narrow{24, type_.is_signed};
    const Reg whole = builder_.compute(Code::kMultiply, {}, {extend(in(1), narrow), extend(in(2), narrow)});
    return instruction_.has("hi") ? builder_.compute(Code::kShiftRight, kSignedLong, {whole, number(16)}) : whole;
  }

  Reg find_top_bit() {
    const Reg top = number(type_.bits - 1);
    const Reg bits = type_.is_signed ? apply(Code::kXor, in(1), apply(Code::kShiftRight, in(1), top)) : in(1);
    const Reg zeros = apply(Code::kLeadingZeros, bits, number(0));
    if (!instruction_.has("shiftamt")) return apply(Code::kSubtract, top, zeros);
    return choose(apply(Code::kEqual, bits, number(0)), number(~std::uint64_t{0}), zeros);
  }

  /// The first source below the second.
  Reg joined_words() {
    const Reg high = builder_.compute(Code::kShiftLeft, {}, {extend(in(2), kWord), number(32)});
    return builder_.compute(Code::kAdd, {}, {high, extend(in(1), kWord)});
  }

  Reg funnel_shift() {
    const Reg amount = instruction_.has("clamp") ? choose(apply(Code::kLess, in(3), number(32)), in(3), number(32))
                                                 : apply(Code::kAnd, in(3), number(31));
    const Reg right = instruction_.has("l") ? apply(Code::kSubtract, number(32), amount) : amount;
    return builder_.compute(Code::kShiftRight, {}, {joined_words(), right});
  }

  /// Writes the table of `lop3` as an exclusive or of products. Bits 2, 1 and 0 of a row are the three sources.
  Reg look_up_bits() {
    if (operands_.at(4).kind != ptx::Operand::Kind::kInteger) return kNoReg;
    auto products = static_cast<unsigned>(operands_.at(4).value);
    products ^= (products & 0x55U) << 1U;
    products ^= (products & 0x33U) << 2U;
    products ^= (products & 0x0FU) << 4U;
    Reg result = number(0);
    for (unsigned row = 0; row < 8; ++row) {
      if ((products >> row) % 2 == 0) continue;
      Reg bits = number(~std::uint64_t{0});
      for (unsigned bit = 0; bit < 3; ++bit) {
        if ((row >> bit) % 2 == 1) bits = apply(Code::kAnd, bits, in(3 - bit));
      }
      result = apply(Code::kXor, result, bits);
    }
    return result;
  }

  /// True when this operand and the next are the constant start and length of a field inside the type.
  bool is_plain_field(std::size_t position) {
    const auto small = [&](const ptx::Operand& operand) {
      return operand.kind == ptx::Operand::Kind::kInteger && operand.value >= 0 && operand.value < type_.bits;
    };
    const ptx::Operand& start = operands_.at(position);
    const ptx::Operand& length = operands_.at(position + 1);
    return small(start) && small(length) && length.value > 0 && start.value + length.value <= type_.bits;
  }

  Reg extract_field() {
    if (!is_plain_field(2)) return kNoReg;
    const auto length = static_cast<std::uint8_t>(operands_.at(3).value);
    const Reg shifted = apply(Code::kShiftRight, in(1), in(2));
    return type_.is_signed ? extend(shifted, {length, true})
                           : apply(Code::kAnd, shifted, number((std::uint64_t{1} << length) - 1));
  }

  Reg insert_field() {
    if (!is_plain_field(3)) return kNoReg;
    const Reg field = extend(in(1), {static_cast<std::uint8_t>(operands_.at(4).value), false});
    const std::uint64_t mask = ((std::uint64_t{1} << operands_.at(4).value) - 1) << operands_.at(3).value;
    return apply(Code::kAdd, apply(Code::kShiftLeft, field, in(3)), apply(Code::kAnd, in(2), number(~mask)));
  }

  Reg convert(std::optional<Type> from) {
    const auto& modifiers = instruction_.modifiers;
    if (modifiers.size() < 2) return kNoReg;
    const std::string_view target = modifiers[modifiers.size() - 2];
    if (modifiers.size() == 2) {
      if (const auto to = integer_type(target); to && from) return extend(extend(in(1), *from), *to);
      if (target == "f64" && modifiers[1] == "f32") return builder_.compute(Code::kWidenFloat, kWord, {in(1)});
    }
    if (!from || modifiers[0] != "rn" || (target != "f32" && target != "f64")) return kNoReg;
    return builder_.compute(target == "f32" ? Code::kToFloat32 : Code::kToFloat64, *from, {in(1)});
  }

  bool move() {
    const std::uint32_t bits = 8 * ptx::type_bytes(instruction_.modifiers.back());
    const ptx::Operand& target = operands_.at(0);
    const ptx::Operand& source = operands_.at(1);
    const std::size_t parts = std::max(target.items.size(), source.items.size());
    if (bits == 0 || bits > 64 || instruction_.modifiers.size() > 1 || parts * 8 > bits) return false;
    if (!target.items.empty() && !source.items.empty()) return false;
    Reg whole = source.items.empty() ? in(1) : number(0);
    for (std::size_t i = 0; i < source.items.size(); ++i) {
      const Reg part = extend(operands_.read(source.items[i]), {static_cast<std::uint8_t>(bits / parts), false});
      whole = apply(Code::kAdd, whole, apply(Code::kShiftLeft, part, number(i * bits / parts)));
    }
    for (std::size_t i = 0; i < target.items.size(); ++i) {
      operands_.write(target.items[i], apply(Code::kShiftRight, whole, number(i * bits / parts)));
    }
    if (target.items.empty()) operands_.write(target, whole);
    return true;
  }

  Reg compare_integers(std::string_view how, Reg a, Reg b) {
    if (how == "lo" || how == "ls" || how == "hi" || how == "hs") type_.is_signed = false;
    if (how == "eq") return apply(Code::kEqual, a, b);
    if (how == "ne") return builder_.negation(apply(Code::kEqual, a, b));
    if (how == "lt" || how == "lo") return apply(Code::kLess, a, b);
    if (how == "gt" || how == "hi") return apply(Code::kLess, b, a);
    if (how == "ge" || how == "hs") return builder_.negation(apply(Code::kLess, a, b));
    return how == "le" || how == "ls" ? builder_.negation(apply(Code::kLess, b, a)) : kNoReg;
  }

  Reg compare_floats(std::string_view how, Reg a, Reg b) {
    // A test that NaN passes is the negation of one that it fails.
    static const std::unordered_map<std::string_view, std::string_view> opposites = {
        {"equ", "ne"}, {"neu", "eq"}, {"ltu", "ge"}, {"leu", "gt"}, {"gtu", "le"}, {"geu", "lt"}};
    if (const auto found = opposites.find(how); found != opposites.end()) {
      return builder_.negation(compare_floats(found->second, a, b));
    }
    if (how == "eq") return apply(Code::kFloatEqual, a, b);
    if (how == "lt") return apply(Code::kFloatLess, a, b);
    if (how == "gt" || how == "ge") return compare_floats(how == "gt" ? "lt" : "le", b, a);
    if (how != "le" && how != "ne") return kNoReg;
    const Reg other = compare_floats(how == "le" ? "eq" : "gt", a, b);
    return builder_.compute(Code::kOr, kPredicate, {apply(Code::kFloatLess, a, b), other});
  }

  Reg combined(Reg predicate) {
    if (operands_.size() < 4) return predicate;
    const Code code = instruction_.has("and") ? Code::kAnd : instruction_.has("or") ? Code::kOr : Code::kXor;
    return builder_.compute(code, kPredicate, {predicate, in(3)});
  }

  Reg comparison(std::optional<Type> type) {
    const std::string_view type_name = instruction_.modifiers.back();
    if (!type && (instruction_.has("ftz") || (type_name != "f32" && type_name != "f64"))) return kNoReg;
    type_ = type.value_or(type_name == "f32" ? kWord : Type{});
    const std::string_view how = instruction_.modifiers.front();
    return type ? compare_integers(how, in(1), in(2)) : compare_floats(how, in(1), in(2));
  }

  Reg set_number(std::optional<Type> type) {
    const auto& modifiers = instruction_.modifiers;
    const std::string_view target = modifiers.size() > 2 ? modifiers[modifiers.size() - 2] : "";
    // With both float types named, Operands cannot tell the width of a literal.
    const bool is_float = target == "f32" && !instruction_.has("f64");
    const Reg holds = is_float || target == "u32" || target == "s32" ? comparison(type) : kNoReg;
    if (holds == kNoReg) return kNoReg;
    return choose(combined(holds), number(is_float ? std::bit_cast<std::uint32_t>(1.0F) : 0xFFFF'FFFF), number(0));
  }

  bool set_predicates(std::optional<Type> type) {
    const Reg holds = comparison(type);
    if (holds == kNoReg) return false;
    const ptx::Operand& target = operands_.at(0);
    const Reg first = combined(holds);
    const bool is_pair = target.kind == ptx::Operand::Kind::kPair;
    if (is_pair) operands_.write(target.items[1], combined(builder_.negation(holds)));
    operands_.write(is_pair ? target.items[0] : target, first);
    return true;
  }

  Builder& builder_;
  Operands& operands_;
  const ptx::Instruction& instruction_;
  Type type_;
};

}  // namespace

bool decode_arithmetic(Builder& builder, Operands& operands) { return ArithmeticDecoder(builder, operands).run(); }

}  // namespace ptxtune::gate
