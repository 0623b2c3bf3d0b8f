#pragma once

#include <cstdint>

#include "ptx_reader/lexer.hpp"
#include "ptx_reader/module.hpp"

namespace ptxtune::ptx {

/// The deepest nesting of brackets, braces and operators that the reader takes.
inline constexpr int kMaxDepth = 200;

/// Reads a constant expression, giving a kInteger, kFloat32 or kFloat64.
Operand read_constant(Lexer& lexer);
std::int64_t read_integer(Lexer& lexer);
/// Reads a number that must fit 32 bits. It is never an expression, so a closing '>' may follow.
std::uint32_t read_count(Lexer& lexer);
/// The value of what read_constant() gives.
double constant_as_double(const Operand& constant);

}  // namespace ptxtune::ptx
