#pragma once

#include <optional>
#include <string>

#include "expr/expression.hpp"

namespace ptxtune::expr {

/// The expression in one spelling, whatever its own: Dialect::kPython, with no needless brackets. Each name that
/// `known` gives is replaced, and whatever that settles is worked out. A fault is left for whoever evaluates the text.
/// Throws InputError for an expression of more than about a thousand terms.
std::string plain_text(const Expression& expression, const Lookup& known = nullptr);

/// plain_text(), parsed again.
Expression simplified(const Expression& expression, const Lookup& known = nullptr);

/// simplified(), with `definition` in place of a name.
Expression substituted(const Expression& expression, std::string_view name, const Expression& definition);

/// Nothing where it reads a name or has a fault.
std::optional<DimValue> constant_value(const Expression& expression);

}  // namespace ptxtune::expr
