#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/config.hpp"
#include "expr/expression.hpp"

/// Puts one configuration's values into text that another program reads.
namespace ptxtune::spec {

using expr::Values;

/// C++ with each name replaced as a macro would be, except members and qualified names.
std::string substitute_cpp(std::string_view text, const Values& values);

/// Compiler options with the dimensions and constants in them. In a `-D` value those are C++ names. Elsewhere, one
/// stands alone as a value, as in `-maxrregcount=REGS`. Anywhere, an expression stands in braces, as in
/// `-Xptxas=-O{LEVEL}`.
std::vector<std::string> substitute_options(const std::vector<std::string>& options, const Values& values);

/// The expression's text, with only the names that have no value left in it.
std::string substitute_expression(const expr::Expression& expression, const Values& values);

}  // namespace ptxtune::spec
