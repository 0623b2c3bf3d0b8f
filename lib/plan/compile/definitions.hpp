#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "compile/tokens.hpp"

/// The named values that C++ code declares, found without parsing it.
namespace ptxtune::compile {

struct Definition {
  enum class Form { kMacro, kConstexpr, kConst, kEnumerator };

  Form form = Form::kMacro;
  const Token* name = nullptr;
  std::span<const Token> value;  ///< Empty where none is written.
};

/// Each `constexpr` or `const` variable with an initialiser, and each enumerator. Parameters, arrays and `const`
/// pointers are left out. `code` holds no directive.
std::vector<Definition> constants_in(std::span<const Token> code);

/// Adds the names of the templates' parameters.
void add_template_parameters(std::span<const Token> code, Words& names);

/// The part of a value that another replaces: without brackets, and for a number without its cast.
std::span<const Token> core_of(std::span<const Token> value);

}  // namespace ptxtune::compile
