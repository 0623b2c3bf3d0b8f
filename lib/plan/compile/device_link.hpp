#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compile/compiler.hpp"

/// Finds the definitions that relocatable device code lacks.
namespace ptxtune::compile {

/// The functions and variables that the PTX leaves to another file. Those of the driver and the toolkit are not among
/// them.
Words undefined_symbols(std::string_view ptx);

struct LinkedParts {
  std::vector<std::string> cubins;  ///< The source's own first.
  std::string error;                ///< Empty when they define all that they use.
};

/// Compiles the source's linked files, as far as they define something that is needed. They get the variant's macros.
LinkedParts parts_to_link(const Compiler& compiler, const Source& source, const Variant& variant, const Output& own);

}  // namespace ptxtune::compile
