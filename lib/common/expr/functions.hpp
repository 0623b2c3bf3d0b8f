#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "expr/tree.hpp"

namespace ptxtune::expr {

struct Function {
  enum class Availability { kEverywhere, kPython, kLists };
  std::string_view name;
  Op op;
  std::size_t fewest_arguments;
  std::size_t most_arguments;
  Availability availability;
};

/// The functions that an expression of this kind may call. Nothing else can be called.
std::vector<Function> functions_of(Dialect dialect, Lists lists);

}  // namespace ptxtune::expr
