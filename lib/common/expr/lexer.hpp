#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "expr/expression.hpp"

namespace ptxtune::expr {

struct Token {
  enum class Kind { kLiteral, kWord, kSymbol, kEnd };
  Kind kind = Kind::kEnd;
  std::string_view text;
  std::uint32_t column = 0;
  DimValue literal;
};

/// The last token is kEnd. Throws InputError.
std::vector<Token> tokenize(std::string_view text, Dialect dialect);

}  // namespace ptxtune::expr
