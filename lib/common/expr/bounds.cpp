#include "expr/bounds.hpp"

#include <algorithm>
#include <cmath>

namespace ptxtune::expr {
namespace {

using BoundsKind = Bounds::Kind;

/// Past 2^53 a double no longer holds every integer, so the ends move outwards; near 2^63 the result may overflow.
Bounds between(double low, double high, bool whole) {
  const double size = std::max(std::fabs(low), std::fabs(high));
  if (size >= 0x1p62) return {};
  if (std::fabs(low) >= 0x1p53) low -= 0x1p11;
  if (std::fabs(high) >= 0x1p53) high += 0x1p11;
  return {BoundsKind::kNumber, whole, low, high};
}

Bounds truth_bounds(bool surely_true, bool surely_false) { return between(surely_true, !surely_false, true); }

template <typename Operation>
Bounds over_corners(const Bounds& a, const Bounds& b, Operation operation) {
  const auto [low, high] = std::minmax(
      {operation(a.low, b.low), operation(a.low, b.high), operation(a.high, b.low), operation(a.high, b.high)});
  return between(low, high, a.whole && b.whole);
}

Bounds bound_equality(const Bounds& a, const Bounds& b) {
  if (a.kind == BoundsKind::kAnyValue || b.kind == BoundsKind::kAnyValue) return truth_bounds(false, false);
  if (a.kind != b.kind) return truth_bounds(false, true);
  if (a.kind == BoundsKind::kString) return truth_bounds(*a.text == *b.text, *a.text != *b.text);
  return truth_bounds(a.low == b.high && a.high == b.low, a.high < b.low || b.high < a.low);
}

Bounds bound_division(Op op, const Bounds& a, const Bounds& b) {
  if (!b.surely_true()) return {};
  const Bounds quotient = over_corners(a, b, [](double x, double y) { return x / y; });
  if (quotient.kind != BoundsKind::kNumber) return {};
  if (op == Op::kDivide) return between(quotient.low, quotient.high, false);
  // Rounding cannot carry a quotient of small integers across an integer.
  if (!quotient.whole || std::max(-a.low, a.high) >= 0x1p52) return {};
  if (op == Op::kFloorDivide) return between(std::floor(quotient.low), std::floor(quotient.high), true);
  if (op == Op::kCeilDivide) return between(std::ceil(quotient.low), std::ceil(quotient.high), true);
  if (b.high < 0) return between(b.low + 1, 0, true);
  if (a.low >= 0 && a.high < b.low) return a;
  return between(0, b.high - 1, true);
}

Bounds bound_numbers(Op op, const Bounds& a, const Bounds& b) {
  const bool whole = a.whole && b.whole;
  switch (op) {
    case Op::kNegate:
      return between(-a.high, -a.low, whole);
    case Op::kAbs:
      return between(std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high), whole);
    case Op::kAdd:
      return between(a.low + b.low, a.high + b.high, whole);
    case Op::kSubtract:
      return between(a.low - b.high, a.high - b.low, whole);
    case Op::kMultiply:
      return over_corners(a, b, [](double x, double y) { return x * y; });
    case Op::kDivide:
    case Op::kFloorDivide:
    case Op::kCeilDivide:
    case Op::kModulo:
      return bound_division(op, a, b);
    case Op::kMin:
      return between(std::min(a.low, b.low), std::min(a.high, b.high), whole);
    case Op::kMax:
      return between(std::max(a.low, b.low), std::max(a.high, b.high), whole);
    case Op::kLess:
      return truth_bounds(a.high < b.low, a.low >= b.high);
    case Op::kLessEqual:
      return truth_bounds(a.high <= b.low, a.low > b.high);
    default:
      return {};
  }
}

}  // namespace

Bounds Bounds::of(const Value& value) {
  if (value.is_number()) return between(value.as_float(), value.as_float(), value.is_whole());
  return value.is_fault() ? Bounds{} : Bounds{.kind = Kind::kString, .text = value.text};
}

Bounds either(const Bounds& a, const Bounds& b) {
  if (a.kind == BoundsKind::kAnything || b.kind == BoundsKind::kAnything) return {};
  if (a.kind != BoundsKind::kNumber || b.kind != BoundsKind::kNumber) return {BoundsKind::kAnyValue};
  return {BoundsKind::kNumber, a.whole && b.whole, std::min(a.low, b.low), std::max(a.high, b.high)};
}

Bounds bound(Op op, const Bounds& a, const Bounds& b, const Bounds& c) {
  if (a.kind == BoundsKind::kAnything) return {};
  switch (op) {
    case Op::kNot:
      return truth_bounds(a.surely_false(), a.surely_true());
    case Op::kTruth:
      return truth_bounds(a.surely_true(), a.surely_false());
    case Op::kAnd:
      if (a.surely_false()) return a;
      if (a.surely_true()) return b;
      return either(a.kind == BoundsKind::kNumber ? between(0, 0, a.whole) : a, b);
    case Op::kOr:
      if (a.surely_true()) return a;
      return a.surely_false() ? b : either(a, b);
    case Op::kChoose:
      if (a.surely_true()) return b;
      return a.surely_false() ? c : either(b, c);
    default:
      break;
  }
  const Bounds& second = operand_count(op) == 1 ? a : b;
  if (second.kind == BoundsKind::kAnything) return {};
  if (op == Op::kEqual) return bound_equality(a, second);
  if (op == Op::kNotEqual) return bound(Op::kNot, bound_equality(a, second), a, a);
  if (a.kind != BoundsKind::kNumber || second.kind != BoundsKind::kNumber) return {};
  return bound_numbers(op, a, second);
}

}  // namespace ptxtune::expr
