#include <algorithm>
#include <bit>

#include "gate/evaluator.hpp"
#include "gate/scalar.hpp"

namespace ptxtune::gate {
namespace {

bool has_slopes(const Value& value) { return value.slopes != Slopes{}; }

/// How far a difference may fall and rise before its comparison with 0 changes.
struct Slack {
  Wide down = kUnbounded;
  Wide up = kUnbounded;

  bool compare(Code code, Wide difference) {
    if (difference < 0) {
      up = std::min(up, -difference - 1);
      return code == Code::kLess;
    }
    const bool is_equal = code == Code::kEqual && difference == 0;
    if (is_equal) up = 0;
    down = std::min(down, code == Code::kEqual && !is_equal ? difference - 1 : difference);
    return is_equal;
  }
};

}  // namespace

std::optional<Value> Evaluator::linear(const Op& op, const Value& a, const Value& b) {
  switch (op.code) {
    case Code::kExtend:
      return op.type.bits == 64 ? a : as_integer(a, op.type);
    case Code::kAdd:
    case Code::kSubtract:
      return sum(a, b, op.code == Code::kAdd ? 1 : kMinus);
    case Code::kMultiply:
      if (!a.is_constant() && !b.is_constant()) return std::nullopt;
      return a.is_constant() ? scaled(b, a.base) : scaled(a, b.base);
    case Code::kMultiplyHigh:
      return b.is_constant() && has_slopes(a) ? multiply_high(op.type, a, b.base) : std::nullopt;
    case Code::kShiftLeft:
      if (!b.is_constant() || extended(b.base, kWord) >= 64) return std::nullopt;
      return scaled(a, std::uint64_t{1} << extended(b.base, kWord));
    case Code::kLess:
    case Code::kEqual:
      return compare(op.code, op.type, a, b);
    case Code::kDivide:
    case Code::kRemainder:
    case Code::kShiftRight:
      return b.is_constant() && has_slopes(a) ? divide(op, a, b.base) : std::nullopt;
    case Code::kAnd:
    case Code::kOr:
    case Code::kXor:
      // In one bit this is a sum, which negates a predicate without visiting the threads.
      if (op.code == Code::kXor && op.type.bits == 1 && b.is_constant()) return sum(a, b, 1);
      if (has_slopes(a) == has_slopes(b)) return std::nullopt;
      return has_slopes(a) ? combine_bits(op, a, b) : combine_bits(op, b, a);
    default:
      return std::nullopt;
  }
}

/// The same bits, in a form whose sum is the type's own number in every thread and block, with no wrapping.
std::optional<Value> Evaluator::as_integer(Value value, Type type) {
  const Wide least = least_of(type);
  const Wide most = most_of(type);
  const Slopes slopes = narrowed(value.slopes, type);
  value.base = extended(value.base, type);
  if (signed_wide(value.base) + value.spread() > most) {
    value = map_threads(false, [&](std::uint32_t thread) { return extended(value.at(thread), type); });
  }
  value.slopes = slopes;
  const Wide down = signed_wide(value.base) - least;
  const Wide up = most - signed_wide(value.base) - value.spread();
  if (down < 0 || !confine(widened(slopes), down, up, Shrinking::kAtBounds)) return std::nullopt;
  return value;
}

Value Evaluator::sum(const Value& a, const Value& b, std::uint64_t sign) {
  Value result = a;
  if (!b.offsets) {
    result.base += sign * b.base;
  } else if (!a.offsets && sign == 1) {
    result.base += b.base;
    result.offsets = b.offsets;
  } else {
    result = map_threads(false, [&](std::uint32_t thread) { return a.at(thread) + sign * b.at(thread); });
  }
  for (std::size_t axis = 0; axis < result.slopes.size(); ++axis) {
    result.slopes[axis] = static_cast<std::int64_t>(static_cast<std::uint64_t>(a.slopes[axis]) +
                                                    sign * static_cast<std::uint64_t>(b.slopes[axis]));
  }
  result.set_term(a.term ? a.term : b.term, a.factor + sign * b.factor);
  return result;
}

Value Evaluator::scaled(const Value& a, std::uint64_t factor) {
  Value result = map_threads(!a.offsets, [&](std::uint32_t thread) { return a.at(thread) * factor; });
  for (std::size_t axis = 0; axis < result.slopes.size(); ++axis) {
    result.slopes[axis] = static_cast<std::int64_t>(static_cast<std::uint64_t>(a.slopes[axis]) * factor);
  }
  result.set_term(a.term, a.factor * factor);
  return result;
}

std::optional<Value> Evaluator::compare(Code code, Type type, const Value& left, const Value& right) {
  const std::optional<Value> a = as_integer(left, type);
  const std::optional<Value> b = as_integer(right, type);
  if (!a || !b) return std::nullopt;
  const Wide least = signed_wide(a->base) - signed_wide(b->base) - b->spread();
  const Wide most = least + a->spread() + b->spread();
  Slack slack;
  Value result;
  if (most < 0 || least > 0 || least == most || (least == 0 && code == Code::kLess)) {
    slack.compare(code, most);
    result = Value::constant(slack.compare(code, least) ? 1 : 0);
  } else if (code == Code::kLess && !b->offsets) {
    // The usual bound on a global index: one pass over the offsets, in 64 bits.
    const auto bound = static_cast<std::uint64_t>(-least);
    std::uint64_t last_below = 0;
    std::uint64_t first_above = a->spread();
    const std::uint64_t* offsets = a->offsets->of_thread.data();
    result = map_threads(false, [&](std::uint32_t thread) -> std::uint64_t {
      const bool is_below = offsets[thread] < bound;
      last_below = std::max(last_below, is_below ? offsets[thread] : 0);
      first_above = std::min(first_above, is_below ? first_above : offsets[thread]);
      return is_below ? 1 : 0;
    });
    slack.compare(code, least + last_below);
    slack.compare(code, least + first_above);
  } else {
    result = map_threads(false, [&](std::uint32_t thread) -> std::uint64_t {
      return slack.compare(code, signed_wide(a->at(thread)) - signed_wide(b->at(thread))) ? 1 : 0;
    });
  }
  std::array<Wide, 3> slopes{};
  for (std::size_t axis = 0; axis < slopes.size(); ++axis) slopes[axis] = Wide{a->slopes[axis]} - b->slopes[axis];
  if (!confine(slopes, slack.down, slack.up, Shrinking::kAtBounds)) return std::nullopt;
  return result;
}

std::int64_t divisor_of(const Op& op, std::uint64_t operand) {
  if (op.code != Code::kShiftRight)
    return std::max<std::int64_t>(static_cast<std::int64_t>(extended(operand, op.type)), 0);
  return extended(operand, kWord) < 63 ? std::int64_t{1} << extended(operand, kWord) : 0;
}

std::optional<Value> Evaluator::divide(const Op& op, const Value& dividend, std::uint64_t operand) {
  const std::int64_t divisor = divisor_of(op, operand);
  if (divisor == 0) return std::nullopt;
  const std::optional<Value> a = as_integer(dividend, op.type);
  if (!a || !blocks_.keeps_within(widened(a->slopes), signed_wide(a->base), kUnbounded)) return std::nullopt;
  const Value whole = quotient(*a, divisor);
  return op.code == Code::kRemainder ? sum(*a, scaled(whole, divisor), kMinus) : whole;
}

/// Linear where the divisor divides each slope, as in (blockIdx.x * 256 + threadIdx.x) / 32, or where it never
/// changes, as in the sign bit that compilers add before they shift. Otherwise a term.
Value Evaluator::quotient(const Value& dividend, std::int64_t divisor) {
  const Slopes& slopes = dividend.slopes;
  const Wide down = dividend.base % divisor;
  if (blocks_.keeps_within(widened(slopes), down, divisor - 1 - down - dividend.spread())) {
    return Value::constant(dividend.base / divisor);
  }
  Value result;
  if (std::all_of(slopes.begin(), slopes.end(), [&](std::int64_t slope) { return slope % divisor == 0; })) {
    result = map_threads(!dividend.offsets, [&](std::uint32_t thread) { return dividend.at(thread) / divisor; });
    for (std::size_t axis = 0; axis < slopes.size(); ++axis) result.slopes[axis] = slopes[axis] / divisor;
  } else {
    result.set_term(std::make_shared<Term>(Term{dividend, divisor}), 1);
  }
  return result;
}

/// How compilers divide by a constant.
std::optional<Value> Evaluator::multiply_high(Type type, const Value& sloped, std::uint64_t factor) {
  const std::optional<Value> a = type.bits <= 32 ? as_integer(sloped, type) : std::nullopt;
  if (!a) return std::nullopt;
  return divide({.code = Code::kShiftRight, .type = kSignedLong}, scaled(*a, extended(factor, type)), type.bits);
}

/// A run of bits is the difference of two multiples of quotients.
std::optional<Value> Evaluator::mask_bits(Type type, const Value& value, std::uint64_t mask) {
  type.is_signed = false;
  mask = extended(mask, type);
  const int begin = std::countr_zero(mask);
  const int end = 64 - std::countl_zero(mask);
  if (std::popcount(mask) != end - begin) return std::nullopt;
  const auto bits_from = [&](int bit) -> std::optional<Value> {
    if (bit == 0) return value;
    if (bit == type.bits) return Value::constant(0);
    const Op shift{.code = Code::kShiftRight, .type = type};
    const std::optional<Value> whole = value.term ? divide_quotient(shift, value, bit) : divide(shift, value, bit);
    return whole ? std::optional(scaled(*whole, std::uint64_t{1} << bit)) : std::nullopt;
  };
  const std::optional<Value> kept = bits_from(begin);
  const std::optional<Value> dropped = bits_from(end);
  if (!kept || !dropped || (kept->term && dropped->term)) return std::nullopt;
  return sum(*kept, *dropped, kMinus);
}

/// Compilers write `(blockIdx.x << 8) | threadIdx.x` for a sum. That is linear while the flat operand treats alike
/// all the bits that the slopes can change.
std::optional<Value> Evaluator::combine_bits(const Op& op, const Value& sloped, const Value& flat) {
  const auto changing = static_cast<std::uint64_t>(sloped.slopes[0] | sloped.slopes[1] | sloped.slopes[2]);
  const std::uint64_t high = extended(~std::uint64_t{0} << std::countr_zero(changing), {op.type.bits, false});
  const std::uint64_t pattern = flat.at(0) & high;
  bool alike = pattern == 0 || (pattern == high && op.code != Code::kXor);
  Value result = map_threads(!sloped.offsets && !flat.offsets, [&](std::uint32_t thread) {
    alike &= (flat.at(thread) & high) == pattern;
    return compute_scalar(op.code, op.type, sloped.at(thread), flat.at(thread)).value_or(0);
  });
  if (!alike) return op.code == Code::kAnd && flat.is_constant() ? mask_bits(op.type, sloped, flat.base) : std::nullopt;
  if ((pattern == 0) != (op.code == Code::kAnd)) result.slopes = sloped.slopes;
  return result;
}

}  // namespace ptxtune::gate
