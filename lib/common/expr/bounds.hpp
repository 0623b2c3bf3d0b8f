#pragma once

#include <string>

#include "expr/tree.hpp"
#include "expr/value.hpp"

namespace ptxtune::expr {

/// What an expression may come to while some of its names are still open. It lets a walk of a space leave a branch
/// before reaching its points. Bounds may be wider than the truth, never narrower.
struct Bounds {
  enum class Kind {
    kNumber,    ///< From `low` to `high`.
    kString,    ///< Exactly `text`.
    kAnyValue,  ///< Anything but a fault.
    kAnything,
  };
  Kind kind = Kind::kAnything;
  bool whole = false;
  double low = 0;
  double high = 0;
  const std::string* text = nullptr;

  static Bounds of(const Value& value);

  [[nodiscard]] bool surely_false() const { return kind == Kind::kNumber && low == 0 && high == 0; }
  [[nodiscard]] bool surely_true() const { return kind == Kind::kNumber && (low > 0 || high < 0); }
};

/// Bounds that hold both.
Bounds either(const Bounds& a, const Bounds& b);

/// Operands that `op` does not take are ignored.
Bounds bound(Op op, const Bounds& a, const Bounds& b, const Bounds& c);

}  // namespace ptxtune::expr
