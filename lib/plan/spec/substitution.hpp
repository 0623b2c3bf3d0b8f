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

/// A kernel's name with the value of each dimension in it, and of each constant in its template arguments.
std::string substitute_entry(const std::string& name, const Values& values);

}  // namespace ptxtune::spec
