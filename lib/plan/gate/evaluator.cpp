#include "gate/evaluator.hpp"

#include <algorithm>

#include "gate/scalar.hpp"

namespace ptxtune::gate {
namespace {

constexpr std::uint64_t kStepsPerOp = 16;

Value unknown_from(std::span<const Value> inputs, Site site) {
  Value result = Value::unknown(true, nullptr);
  for (const Value& input : inputs) {
    result = either(result, input.kind == Value::Kind::kUnset ? Value::unknown(false, nullptr) : input);
  }
  if (result.origin == nullptr) result.origin = site;
  return result;
}

/// `false and x` and `true or x` need no x.
bool settles(const Op& op, const Value& input) {
  if (!input.is_constant()) return false;
  if (op.code == Code::kOr) return extended(~input.base, op.type) == 0;
  return op.code == Code::kAnd && extended(input.base, op.type) == 0;
}

}  // namespace

Value Evaluator::evaluate(const Op& op, std::span<const Value> registers, const ThreadSet* active) {
  spend(kStepsPerOp);
  if (op.code == Code::kOpaque) return Value::unknown(false, op.site);
  inputs_.clear();
  for (const Reg input : op.inputs) {
    inputs_.push_back(registers[input].kind == Value::Kind::kUnset ? Value::unknown(false, nullptr) : registers[input]);
    drop_idle_slopes(inputs_.back());
  }
  if (op.code == Code::kCopy) return inputs_[0];
  if (op.code == Code::kSelect) return select(inputs_[0], inputs_[1], inputs_[2]);
  if (op.code == Code::kPure) return unknown_from(inputs_, op.site);
  if (std::optional<Value> result = with_terms(op, inputs_)) return *std::move(result);
  if (op.code >= Code::kBlockSum) return reduce_block(op, inputs_, active);
  if (is_collective(op.code)) return across_warp(op, inputs_, active);
  const Value& a = inputs_.front();
  const Value& b = inputs_.back();
  if (settles(op, a)) return a;
  if (settles(op, b)) return b;
  if (!a.is_known() || !b.is_known()) return unknown_from(inputs_, nullptr);
  if (!a.is_constant() || !b.is_constant()) {
    if (std::optional<Value> result = linear(op, a, b)) return *std::move(result);
  }
  return thread_by_thread(op, a, b);
}

Value Evaluator::thread_by_thread(const Op& op, Value a, Value b) {
  const bool uniform = a.is_uniform() && b.is_uniform();
  if (!pin(a) || !pin(b)) return Value::unknown(uniform, nullptr);
  bool defined = true;
  const Value result = map_threads(uniform, [&](std::uint32_t thread) {
    const std::optional<std::uint64_t> bits = compute_scalar(op.code, op.type, a.at(thread), b.at(thread));
    defined &= bits.has_value();
    return bits.value_or(0);
  });
  return defined ? result : Value::unknown(uniform, op.site);
}

Value Evaluator::select(const Value& a, const Value& b, const Value& predicate) {
  Value choice = predicate;
  resolve(choice);
  if (choice.is_known() && pin(choice)) {
    if (!choice.offsets) return choice.base % 2 == 1 ? a : b;
    return blend(threads_where(choice), a, b);
  }
  const Value result = either(a, b);
  return result.is_exact() ? result : either(choice, result);
}

Value Evaluator::blend(const ThreadSet& chosen, Value a, Value b) {
  if (a.term != b.term || a.factor != b.factor) {
    resolve(a);
    resolve(b);
  }
  drop_idle_slopes(a);
  drop_idle_slopes(b);
  if (!a.is_exact() || !b.is_exact() || (a.slopes != b.slopes && !(pin(a) && pin(b)))) {
    return Value::unknown(false, either(a, b).origin);
  }
  Value result = map_threads(false, [&](std::uint32_t thread) { return (chosen[thread] ? a : b).at(thread); });
  result.slopes = a.slopes;
  result.set_term(a.term, a.factor);
  return result;
}

void Evaluator::drop_idle_slopes(Value& value) const {
  for (std::size_t axis = 0; axis < value.slopes.size(); ++axis) {
    if (blocks_.further[axis] == 0) value.slopes[axis] = 0;
  }
}

bool Evaluator::confine(const std::array<Wide, 3>& slopes, Wide down, Wide up, Shrinking needed) {
  if (blocks_.keeps_within(slopes, down, up)) return true;
  if (shrinking_ < needed) {
    lost_precision_ = true;
    return false;
  }
  blocks_.shrink_to(slopes, down, up);
  return true;
}

bool Evaluator::pin(Value& value) {
  if (!confine(widened(value.slopes), 0, 0, Shrinking::kToOneBlock)) return false;
  value.slopes = {};
  return true;
}

}  // namespace ptxtune::gate
