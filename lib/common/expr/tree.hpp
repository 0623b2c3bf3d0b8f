#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "expr/expression.hpp"
#include "expr/value.hpp"

namespace ptxtune::expr {

/// In order of the number of operands.
enum class Op : std::uint8_t {
  kConstant,  ///< Tree::constants[index].
  kName,      ///< Tree::names[index].
  kList,      ///< Tree::lists[index]. This and the other list operators occur only under evaluate_list().

  kNegate,
  kNot,
  kTruth,
  kAbs,
  kTruncate,
  kToFloat,
  kFloor,
  kCeil,
  kSqrt,
  kPow2Floor,
  kPow2Ceil,
  kToList,
  kLength,
  kLeast,
  kGreatest,

  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kFloorDivide,
  kCeilDivide,
  kModulo,
  kPower,
  kMin,
  kMax,
  kLess,
  kLessEqual,
  kEqual,
  kNotEqual,
  kAnd,
  kOr,
  kIndex,

  kChoose,         ///< Condition, then, else.
  kRange,          ///< Start, stop, step.
  kComprehension,  ///< Element, source, condition; the variable is Tree::names[index].
};

constexpr std::size_t operand_count(Op op) {
  if (op < Op::kNegate) return 0;
  if (op < Op::kAdd) return 1;
  return op < Op::kChoose ? 2 : 3;
}

struct Node {
  Op op = Op::kConstant;
  std::array<std::uint32_t, 3> operands{};  ///< Positions of earlier nodes; 0 where unused.
  std::uint32_t index = 0;
  std::uint32_t column = 0;  ///< From 1.
};

/// A parsed expression, operands before their operators.
struct Tree {
  std::string text;
  std::vector<Node> nodes;
  std::uint32_t root = 0;
  std::vector<std::string> names;
  std::deque<DimValue> constants;
  std::vector<std::vector<std::uint32_t>> lists;
};

enum class Lists { kRefused, kAllowed };

Tree parse(std::string_view text, Dialect dialect, Lists lists);

/// Throws InputError: the problem, its column, and the text, of which a long one shows only the part near the column.
[[noreturn]] void fail_at(std::string_view text, std::uint32_t column, std::string_view problem);
[[noreturn]] void fail_with(std::string_view text, const Value& fault);

}  // namespace ptxtune::expr
