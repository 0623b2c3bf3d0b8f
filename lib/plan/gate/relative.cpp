#include <algorithm>

#include "gate/evaluator.hpp"
#include "gate/scalar.hpp"

namespace ptxtune::gate {
namespace {

/// A buffer's address is at least the first and below the second, so offsets between them do not wrap.
constexpr Wide kLowestAddress = Wide{1} << 16U;
constexpr Wide kHighestAddress = Wide{1} << 61U;

bool is_address(const Value& value) { return value.term && value.term->is_address(); }
bool is_below(Wide number, unsigned bits) { return number < Wide{1} << bits && -number < Wide{1} << bits; }
bool are_below(const Slopes& slopes, unsigned bits) {
  return std::all_of(slopes.begin(), slopes.end(), [&](std::int64_t slope) { return is_below(slope, bits); });
}

Value without_term(Value value) {
  value.set_term(nullptr, 0);
  return value;
}

/// Two linear bounds on divisor * value, for a value with a quotient. They differ by what the division may drop.
class Envelope {
 public:
  explicit Envelope(const Value& value)
      : value_(value), factor_(signed_wide(value.factor)), dropped_(factor_ * (divisor() - 1)) {}

  /// Whether no product here can overflow, over any grid.
  static bool can_hold(const Value& value) {
    return is_below(value.term->divisor, 50) && are_below(value.term->dividend.slopes, 50) &&
           is_below(signed_wide(value.factor), 32) && are_below(value.slopes, 40);
  }

  [[nodiscard]] Wide divisor() const { return value_.term->divisor; }
  [[nodiscard]] Wide width() const { return dropped_ < 0 ? -dropped_ : dropped_; }
  /// The lower bound in the first block.
  [[nodiscard]] Wide low(std::uint32_t thread) const {
    return divisor() * signed_wide(value_.at(thread)) + factor_ * value_.term->dividend.at(thread) -
           std::max<Wide>(dropped_, 0);
  }
  [[nodiscard]] std::array<Wide, 3> slopes() const {
    std::array<Wide, 3> result{};
    for (std::size_t axis = 0; axis < result.size(); ++axis) {
      result[axis] = divisor() * value_.slopes[axis] + factor_ * value_.term->dividend.slopes[axis];
    }
    return result;
  }

 private:
  const Value& value_;
  Wide factor_;
  Wide dropped_;
};

/// How far bounds on `unit` times a whole number may fall and rise, and still say the same of it. Negative when they
/// do not say it now.
struct Leeway {
  Wide unit = 1;
  Wide down = kUnbounded;
  Wide up = kUnbounded;

  void at_least(Wide low, Wide least) { down = std::min(down, low - (least - 1) * unit - 1); }
  void at_most(Wide high, Wide most) { up = std::min(up, (most + 1) * unit - 1 - high); }
  [[nodiscard]] bool holds() const { return down >= 0 && up >= 0; }

  /// Compares the number with 0.
  bool compare(Code code, Wide low, Wide high) {
    if (high < 0) {
      at_most(high, -1);
      return code == Code::kLess;
    }
    const bool is_equal = code == Code::kEqual && low <= 0;
    at_least(low, code == Code::kEqual && !is_equal ? 1 : 0);
    if (is_equal) at_most(high, 0);
    return is_equal;
  }
};

}  // namespace

std::optional<Value> Evaluator::relative(const Op& op, const Value& a, const Value& b) {
  if (!a.is_exact() || !b.is_exact() || (a.term && b.term && a.term != b.term)) return std::nullopt;
  switch (op.code) {
    case Code::kAdd:
    case Code::kSubtract:
    case Code::kMultiply:
    case Code::kShiftLeft:
      return linear(op, a, b);
    case Code::kExtend:
      if (op.type.bits == 64) return a;
      return is_address(a) ? std::nullopt : quotient_as_integer(a, op.type);
    case Code::kLess:
    case Code::kEqual:
      return is_address(a) || is_address(b) ? compare_addresses(op, a, b) : compare_quotient(op, a, b);
    case Code::kAnd:
      return b.is_constant() && !is_address(a) ? mask_bits(op.type, a, b.base) : std::nullopt;
    case Code::kDivide:
    case Code::kShiftRight:
      return b.is_constant() && !is_address(a) ? divide_quotient(op, a, b.base) : std::nullopt;
    default:
      return std::nullopt;
  }
}

std::optional<Value> Evaluator::with_terms(const Op& op, std::vector<Value>& inputs) {
  // Quotients go first, because they stay known.
  for (const bool addresses_too : {false, true}) {
    if (std::none_of(inputs.begin(), inputs.end(), [](const Value& input) { return input.is_relative(); })) break;
    if (std::optional<Value> result = relative(op, inputs.front(), inputs.back())) return result;
    for (Value& input : inputs) {
      if (addresses_too || !is_address(input)) resolve(input);
    }
  }
  return std::nullopt;
}

void Evaluator::resolve(Value& value) {
  if (!value.is_relative()) return;
  const Term& term = *value.term;
  if (term.is_address()) {
    value = Value::unknown(value.is_uniform(), term.site);
    return;
  }
  const Value& dividend = term.dividend;
  const auto divisor = static_cast<std::uint64_t>(term.divisor);
  std::uint64_t least = dividend.base % divisor;
  std::uint64_t most = least + dividend.spread();
  const Value level = map_threads(most < divisor, [&](std::uint32_t thread) { return dividend.at(thread) / divisor; });
  if (most >= divisor) {
    most = 0;
    for (std::uint32_t thread = 0; thread < threads_; ++thread) {
      const std::uint64_t remainder = dividend.at(thread) - level.at(thread) * divisor;
      least = std::min(least, remainder);
      most = std::max(most, remainder);
    }
  }
  const bool is_level = confine(widened(dividend.slopes), least, divisor - 1 - most, Shrinking::kToOneBlock);
  value =
      is_level ? sum(without_term(value), scaled(level, value.factor), 1) : Value::unknown(value.is_uniform(), nullptr);
  drop_idle_slopes(value);
}

/// Like as_integer(): the parts, read as signed numbers, add up to the type's own number.
std::optional<Value> Evaluator::quotient_as_integer(const Value& value, Type type) {
  const Term& term = *value.term;
  const Wide factor = signed_wide(extended(value.factor, {type.bits, true}));
  bool fits = factor != 0;
  Value result = map_threads(value.is_uniform(), [&](std::uint32_t thread) {
    const std::uint64_t whole = term.dividend.at(thread) / term.divisor;
    const Wide rest = signed_wide(extended(value.at(thread) + value.factor * whole, type)) - factor * whole;
    fits &= is_below(rest, 62);
    return static_cast<std::uint64_t>(rest);
  });
  result.slopes = narrowed(value.slopes, type);
  result.set_term(value.term, static_cast<std::uint64_t>(factor));
  if (!fits || !Envelope::can_hold(result)) return std::nullopt;
  const Envelope envelope(result);
  Leeway leeway{envelope.divisor()};
  for (std::uint32_t thread = 0; thread < (result.is_uniform() ? 1 : threads_); ++thread) {
    const Wide low = envelope.low(thread);
    leeway.at_least(low, least_of(type));
    leeway.at_most(low + envelope.width(), most_of(type));
  }
  if (!leeway.holds() || !confine(envelope.slopes(), leeway.down, leeway.up, Shrinking::kAtBounds)) return std::nullopt;
  return result;
}

std::optional<Value> Evaluator::compare_quotient(const Op& op, const Value& left, const Value& right) {
  if (left.term && right.term) return std::nullopt;
  const bool is_left = left.is_relative();
  const std::optional<Value> stepped = quotient_as_integer(is_left ? left : right, op.type);
  const std::optional<Value> other = stepped ? as_integer(is_left ? right : left, op.type) : std::nullopt;
  if (!stepped || !other || !are_below(other->slopes, 40)) return std::nullopt;
  const Envelope envelope(*stepped);
  Leeway leeway{envelope.divisor()};
  Value result = map_threads(stepped->is_uniform() && other->is_uniform(), [&](std::uint32_t thread) -> std::uint64_t {
    const Wide low = envelope.low(thread) - envelope.divisor() * signed_wide(other->at(thread));
    const Wide high = low + envelope.width();
    return (is_left ? leeway.compare(op.code, low, high) : leeway.compare(op.code, -high, -low)) ? 1 : 0;
  });
  std::array<Wide, 3> slopes = envelope.slopes();
  for (std::size_t axis = 0; axis < slopes.size(); ++axis) {
    slopes[axis] = (slopes[axis] - envelope.divisor() * other->slopes[axis]) * (is_left ? 1 : -1);
  }
  if (!leeway.holds() || !confine(slopes, leeway.down, leeway.up, Shrinking::kAtBounds)) return std::nullopt;
  return result;
}

/// x / a / b is x / (a * b).
std::optional<Value> Evaluator::divide_quotient(const Op& op, const Value& value, std::uint64_t operand) {
  const Wide divisor = Wide{divisor_of(op, operand)} * value.term->divisor;
  const std::optional<Value> a = divisor > 0 ? quotient_as_integer(value, op.type) : std::nullopt;
  if (!a || a->factor != 1 || a->base != 0 || !without_term(*a).is_constant()) return std::nullopt;
  if (!is_below(divisor, 63)) return Value::constant(0);
  return quotient(a->term->dividend, static_cast<std::int64_t>(divisor));
}

/// Nullopt unless adding it to the buffer's address cannot wrap.
std::optional<Value> Evaluator::offset_from_buffer(Value address) {
  if (address.factor != 1) return std::nullopt;
  std::optional<Value> offset = as_integer(without_term(std::move(address)), kSignedLong);
  if (!offset) return std::nullopt;
  const Wide down = signed_wide(offset->base) + kLowestAddress - 1;
  const Wide up = kHighestAddress - signed_wide(offset->base) - offset->spread();
  if (down < 0 || up < 0 || !confine(widened(offset->slopes), down, up, Shrinking::kAtBounds)) return std::nullopt;
  return offset;
}

std::optional<Value> Evaluator::compare_addresses(const Op& op, const Value& a, const Value& b) {
  if (op.type.bits != 64) return std::nullopt;
  if (!a.term || !b.term) {
    const Value& number = a.term ? b : a;
    const bool tests_null = op.code == Code::kEqual && number.is_constant() && number.base == 0;
    return tests_null && offset_from_buffer(a.term ? a : b) ? std::optional(Value::constant(0)) : std::nullopt;
  }
  const std::optional<Value> left = offset_from_buffer(a);
  const std::optional<Value> right = offset_from_buffer(b);
  return left && right ? compare(op.code, kSignedLong, *left, *right) : std::nullopt;
}

}  // namespace ptxtune::gate
