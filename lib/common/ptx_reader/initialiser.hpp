#pragma once

#include "ptx_reader/declaration.hpp"
#include "ptx_reader/names.hpp"

namespace ptxtune::ptx {

/// Reads what follows the '=' of a declaration into its variable, and sizes an array that was left open.
void read_initialiser(Lexer& lexer, Names& names, Declaration& declaration);

}  // namespace ptxtune::ptx
