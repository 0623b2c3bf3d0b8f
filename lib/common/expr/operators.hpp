#pragma once

#include "expr/tree.hpp"
#include "expr/value.hpp"

namespace ptxtune::expr {

/// Any operator on single values. Operands that it does not take are ignored.
Value apply_generally(const Node& node, const Value& a, const Value& b, const Value& c);

/// The same, for operands that lie in `values`, with the commonest integer cases inline: building a space spends its
/// time here.
inline Value apply(const Node& node, const Value* values) {
  const Value& a = values[node.operands[0]];
  const Value& b = values[node.operands[1]];
  if (a.is_whole() && b.is_whole()) {
    std::int64_t result = 0;
    switch (node.op) {
      case Op::kAdd:
        if (!__builtin_add_overflow(a.integer, b.integer, &result)) return Value::of_integer(result);
        break;
      case Op::kMultiply:
        if (!__builtin_mul_overflow(a.integer, b.integer, &result)) return Value::of_integer(result);
        break;
      case Op::kModulo:
        if (a.integer >= 0 && b.integer > 0) return Value::of_integer(a.integer % b.integer);
        break;
      case Op::kLess:
        return Value::of_boolean(a.integer < b.integer);
      case Op::kLessEqual:
        return Value::of_boolean(a.integer <= b.integer);
      case Op::kEqual:
        return Value::of_boolean(a.integer == b.integer);
      case Op::kNotEqual:
        return Value::of_boolean(a.integer != b.integer);
      default:
        break;
    }
  }
  return apply_generally(node, a, b, values[node.operands[2]]);
}

}  // namespace ptxtune::expr
