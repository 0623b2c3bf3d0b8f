#pragma once

#include <cstdint>
#include <string>

#include "base/config.hpp"

namespace ptxtune::expr {

enum class Fault : std::uint8_t { kOverflow, kDivisionByZero, kNotANumber, kOutOfDomain };

/// What an expression computes. A fault is a value too: it spreads to whatever uses it, but `and`, `or` and `if`
/// drop the operand that they do not need, so every operator can be evaluated eagerly in one flat pass.
struct Value {
  enum class Kind : std::uint8_t { kInteger, kBoolean, kFloat, kString, kFault };

  Kind kind = Kind::kInteger;
  Fault fault = Fault::kOverflow;
  std::uint32_t column = 0;  ///< Of a fault.
  union {
    std::int64_t integer = 0;  ///< 0 or 1 for a boolean.
    double real;
    const std::string* text;  ///< Not owned.
  };

  static Value of_integer(std::int64_t number) {
    Value value;
    value.integer = number;
    return value;
  }
  static Value of_boolean(bool truth) {
    Value value = of_integer(truth ? 1 : 0);
    value.kind = Kind::kBoolean;
    return value;
  }
  static Value of_fault(Fault cause, std::uint32_t where) {
    Value value;
    value.kind = Kind::kFault;
    value.fault = cause;
    value.column = where;
    return value;
  }
  static Value of_float(double number);
  /// Points into `held` when that is a string.
  static Value of(const DimValue& held);

  [[nodiscard]] bool is_whole() const { return kind <= Kind::kBoolean; }
  [[nodiscard]] bool is_number() const { return kind <= Kind::kFloat; }
  [[nodiscard]] bool is_fault() const { return kind == Kind::kFault; }
  /// Of a number.
  [[nodiscard]] double as_float() const { return is_whole() ? static_cast<double>(integer) : real; }
  /// False for a fault.
  [[nodiscard]] bool is_true() const {
    if (is_whole()) return integer != 0;
    return kind == Kind::kFloat ? real != 0 : kind == Kind::kString && !text->empty();
  }
  /// Of anything but a fault.
  [[nodiscard]] DimValue owned() const;
};

}  // namespace ptxtune::expr
