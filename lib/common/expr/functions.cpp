#include "expr/functions.hpp"

namespace ptxtune::expr {

std::vector<Function> functions_of(Dialect dialect, Lists lists) {
  using enum Function::Availability;
  const std::size_t fewest = lists == Lists::kAllowed ? 1 : 2;
  std::vector<Function> functions{
      {"min", Op::kMin, fewest, kMaxLength, kEverywhere},
      {"max", Op::kMax, fewest, kMaxLength, kEverywhere},
      {"abs", Op::kAbs, 1, 1, kEverywhere},
      {"ceil_div", Op::kCeilDivide, 2, 2, kEverywhere},
      {"pow2_floor", Op::kPow2Floor, 1, 1, kEverywhere},
      {"pow2_ceil", Op::kPow2Ceil, 1, 1, kEverywhere},
      {"int", Op::kTruncate, 1, 1, kPython},
      {"float", Op::kToFloat, 1, 1, kPython},
      {"bool", Op::kTruth, 1, 1, kPython},
      {"pow", Op::kPower, 2, 2, kPython},
      {"sqrt", Op::kSqrt, 1, 1, kPython},
      {"math.floor", Op::kFloor, 1, 1, kPython},
      {"math.ceil", Op::kCeil, 1, 1, kPython},
      {"range", Op::kRange, 1, 3, kLists},
      {"list", Op::kToList, 1, 1, kLists},
      {"len", Op::kLength, 1, 1, kLists},
  };
  std::erase_if(functions, [&](const Function& function) {
    return (function.availability == kPython && dialect != Dialect::kPython) ||
           (function.availability == kLists && lists != Lists::kAllowed);
  });
  return functions;
}

}  // namespace ptxtune::expr
