#pragma once

#include "ptx_reader/lexer.hpp"
#include "ptx_reader/module.hpp"
#include "ptx_reader/names.hpp"

namespace ptxtune::ptx {

/// Reads what follows an '@'.
Guard read_guard(Lexer& lexer, Names& names);
/// Reads the rest of the instruction that began with `mnemonic`, and its semicolon.
Instruction read_instruction(Lexer& lexer, Names& names, const Token& mnemonic);

}  // namespace ptxtune::ptx
