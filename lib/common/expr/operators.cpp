#include "expr/operators.hpp"

#include <bit>
#include <cmath>
#include <limits>

namespace ptxtune::expr {
namespace {

Value fault_at(const Node& node, Fault fault) { return Value::of_fault(fault, node.column); }

Value checked_float(const Node& node, double number) {
  if (std::isnan(number)) return fault_at(node, Fault::kOutOfDomain);
  return std::isinf(number) ? fault_at(node, Fault::kOverflow) : Value::of_float(number);
}

Value checked_integer(const Node& node, double whole) {
  if (whole < -0x1p63 || whole >= 0x1p63) return fault_at(node, Fault::kOverflow);
  return Value::of_integer(static_cast<std::int64_t>(whole));
}

Value apply_to_floats(const Node& node, double a, double b) {
  const bool divides = node.op >= Op::kDivide && node.op <= Op::kModulo;
  if ((divides && b == 0) || (node.op == Op::kPower && a == 0 && b < 0)) return fault_at(node, Fault::kDivisionByZero);
  const auto modulo = [&] {
    const double rest = std::fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  };
  switch (node.op) {
    case Op::kNegate:
      return Value::of_float(-a);
    case Op::kAbs:
      return Value::of_float(std::fabs(a));
    case Op::kToFloat:
      return Value::of_float(a);
    case Op::kTruncate:
      return checked_integer(node, std::trunc(a));
    case Op::kFloor:
      return checked_integer(node, std::floor(a));
    case Op::kCeil:
      return checked_integer(node, std::ceil(a));
    case Op::kSqrt:
      return checked_float(node, std::sqrt(a));
    case Op::kAdd:
      return checked_float(node, a + b);
    case Op::kSubtract:
      return checked_float(node, a - b);
    case Op::kMultiply:
      return checked_float(node, a * b);
    case Op::kDivide:
      return checked_float(node, a / b);
    case Op::kFloorDivide:
      return checked_float(node, std::round((a - modulo()) / b));
    case Op::kCeilDivide:
      return checked_integer(node, std::ceil(a / b));
    case Op::kModulo:
      return checked_float(node, modulo());
    case Op::kPower:
      return checked_float(node, std::pow(a, b));
    default:
      return fault_at(node, Fault::kOutOfDomain);
  }
}

Value divide_integers(const Node& node, std::int64_t a, std::int64_t b) {
  if (b == 0) return fault_at(node, Fault::kDivisionByZero);
  if (b == -1 && a == std::numeric_limits<std::int64_t>::min())
    return node.op == Op::kModulo ? Value::of_integer(0) : fault_at(node, Fault::kOverflow);
  const std::int64_t rest = a % b;
  const bool truncated_upwards = rest != 0 && (rest < 0) != (b < 0);
  if (node.op == Op::kModulo) return Value::of_integer(truncated_upwards ? rest + b : rest);
  const std::int64_t floor = a / b - (truncated_upwards ? 1 : 0);
  return Value::of_integer(node.op == Op::kCeilDivide && rest != 0 ? floor + 1 : floor);
}

Value integer_power(const Node& node, std::int64_t base, std::int64_t exponent) {
  std::int64_t result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1 && __builtin_mul_overflow(result, base, &result)) return fault_at(node, Fault::kOverflow);
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return fault_at(node, Fault::kOverflow);
  }
  return Value::of_integer(result);
}

Value power_of_two(const Node& node, std::int64_t a) {
  if (a < 0) return fault_at(node, Fault::kOutOfDomain);
  const auto bits = static_cast<std::uint64_t>(a);
  const std::uint64_t power = node.op == Op::kPow2Floor ? std::bit_floor(bits) : std::bit_ceil(bits);
  return power >> 63U != 0 ? fault_at(node, Fault::kOverflow) : Value::of_integer(static_cast<std::int64_t>(power));
}

Value apply_to_integers(const Node& node, std::int64_t a, std::int64_t b) {
  std::int64_t result = a;
  bool overflow = false;
  switch (node.op) {
    case Op::kAbs:
    case Op::kNegate:
      if (node.op == Op::kNegate || a < 0) overflow = __builtin_sub_overflow(0, a, &result);
      break;
    case Op::kTruncate:
    case Op::kFloor:
    case Op::kCeil:
      break;
    case Op::kAdd:
      overflow = __builtin_add_overflow(a, b, &result);
      break;
    case Op::kSubtract:
      overflow = __builtin_sub_overflow(a, b, &result);
      break;
    case Op::kMultiply:
      overflow = __builtin_mul_overflow(a, b, &result);
      break;
    case Op::kFloorDivide:
    case Op::kCeilDivide:
    case Op::kModulo:
      return divide_integers(node, a, b);
    case Op::kPow2Floor:
    case Op::kPow2Ceil:
      return power_of_two(node, a);
    default:
      if (node.op == Op::kPower && b >= 0) return integer_power(node, a, b);
      return apply_to_floats(node, static_cast<double>(a), static_cast<double>(b));
  }
  return overflow ? fault_at(node, Fault::kOverflow) : Value::of_integer(result);
}

bool number_less(const Value& a, const Value& b) {
  return a.is_whole() && b.is_whole() ? a.integer < b.integer : a.as_float() < b.as_float();
}

bool values_equal(const Value& a, const Value& b) {
  if (a.is_number() && b.is_number()) return !number_less(a, b) && !number_less(b, a);
  return a.kind == b.kind && *a.text == *b.text;
}

Value apply_to_numbers(const Node& node, const Value& a, const Value& b) {
  switch (node.op) {
    case Op::kLess:
      return Value::of_boolean(number_less(a, b));
    case Op::kLessEqual:
      return Value::of_boolean(!number_less(b, a));
    case Op::kMin:
      return number_less(b, a) ? b : a;
    case Op::kMax:
      return number_less(a, b) ? b : a;
    default:
      if (a.is_whole() && b.is_whole()) return apply_to_integers(node, a.integer, b.integer);
      return apply_to_floats(node, a.as_float(), b.as_float());
  }
}

}  // namespace

Value apply_generally(const Node& node, const Value& a, const Value& b, const Value& c) {
  if (a.is_fault()) return a;
  switch (node.op) {
    case Op::kNot:
      return Value::of_boolean(!a.is_true());
    case Op::kTruth:
      return Value::of_boolean(a.is_true());
    case Op::kAnd:
      return a.is_true() ? b : a;
    case Op::kOr:
      return a.is_true() ? a : b;
    case Op::kChoose:
      return a.is_true() ? b : c;
    default:
      break;
  }
  const Value& second = operand_count(node.op) == 1 ? a : b;
  if (second.is_fault()) return second;
  if (node.op == Op::kEqual || node.op == Op::kNotEqual)
    return Value::of_boolean(values_equal(a, second) == (node.op == Op::kEqual));
  if (!a.is_number() || !second.is_number()) return fault_at(node, Fault::kNotANumber);
  return apply_to_numbers(node, a, second);
}

}  // namespace ptxtune::expr
