#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "expr/expression.hpp"
#include "input/place.hpp"

namespace ptxtune::formulas {

/// What a term may call the number of the GPU's SMs, where the runner can work it out and no constant has this name.
inline constexpr std::string_view kSmCount = "sm_count";

/// A number, or an expression over the constants and the dimensions, with the place where it was written.
struct Term : expr::Expression {
  Term() : expr::Expression(0) {}
  explicit Term(std::int64_t number, Place written = {}) : expr::Expression(number), place(std::move(written)) {}
  explicit Term(expr::Expression expression, Place written = {})
      : expr::Expression(std::move(expression)), place(std::move(written)) {}

  [[nodiscard]] const expr::Expression& expression() const { return *this; }

  Place place;
};

/// Simplified, and at the place of the first.
Term operator*(const Term& a, const Term& b);

/// The expression's text, with only the names that have no value left in it.
std::string text_with(const expr::Expression& expression, const expr::Values& values);

}  // namespace ptxtune::formulas
