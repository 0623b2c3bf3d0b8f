#include "expr/value.hpp"

namespace ptxtune::expr {

Value Value::of_float(double number) {
  Value value;
  value.kind = Kind::kFloat;
  value.real = number;
  return value;
}

Value Value::of(const DimValue& held) {
  if (const auto* number = std::get_if<std::int64_t>(&held)) return of_integer(*number);
  if (const auto* truth = std::get_if<bool>(&held)) return of_boolean(*truth);
  if (const auto* number = std::get_if<double>(&held)) return of_float(*number);
  Value value;
  value.kind = Kind::kString;
  value.text = &std::get<std::string>(held);
  return value;
}

DimValue Value::owned() const {
  switch (kind) {
    case Kind::kBoolean:
      return integer != 0;
    case Kind::kFloat:
      return real;
    case Kind::kString:
      return *text;
    default:
      return integer;
  }
}

}  // namespace ptxtune::expr
