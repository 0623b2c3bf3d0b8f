#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ptx_reader/lexer.hpp"
#include "ptx_reader/module.hpp"

/// The parts of the grammar that the full reader and the signature reader share.
namespace ptxtune::ptx {

struct Declaration {
  Variable variable;
  std::uint32_t lanes = 1;                ///< 4 for .v4.
  std::vector<std::uint64_t> dimensions;  ///< 0 where one is left open.
  std::optional<std::uint32_t> count;     ///< N of name<N>.

  /// The step of an index into this array, which ptxas takes to be one scalar even among vectors. 0 for no array.
  [[nodiscard]] std::uint32_t element_bytes() const { return dimensions.empty() ? 0 : type_bytes(variable.type); }
};

std::optional<Space> space_named(std::string_view directive);

/// Reads the state space, the alignment and the type, which all names of one statement share.
Declaration read_specifiers(Lexer& lexer);
/// Reads one name with its dimensions, stopping before any initialiser.
Declaration read_declarator(Lexer& lexer, const Declaration& specifiers);

struct FunctionHeader {
  std::string_view name;
  bool is_entry = false;
  std::uint32_t line = 0;
  std::vector<Declaration> results;
  std::vector<Declaration> parameters;
  Directives directives;
};

/// Reads from .entry or .func up to the brace of the body or the semicolon, if any, of a declaration.
FunctionHeader read_function_header(Lexer& lexer);

/// Reads the .version, .target and .address_size that begin a module.
void read_preamble(Lexer& lexer, Module& module);

/// Reads any of .visible, .extern, .weak and .common; true if .extern is among them.
bool read_linkage(Lexer& lexer);

/// Drops a statement that only a debugger, a linker or the optimiser needs; false when the next is not one.
bool skip_annotation(Lexer& lexer);

}  // namespace ptxtune::ptx
