#pragma once

#include <string>

#include "worker/expectations.hpp"
#include "worker/inspector.hpp"
#include "worker/rejection.hpp"

namespace ptxtune::worker {

/// A check of values that failed. It names the first wrong element, so that its cause can be looked into.
class Mismatch : public Rejection {
 public:
  struct Element {
    std::string buffer;
    std::uint64_t index = 0;
    Bits got = 0;
    Bits expected = 0;
  };

  /// Finds the worst element on the device, and says what would pass.
  Mismatch(const ValuesCheck& check, Column got, const Expected& expected, const Deviation& deviation,
           Inspector& inspector);

  /// Empty where the rows were sorted, so that an index is not the buffer's.
  [[nodiscard]] const std::optional<Element>& first() const { return first_; }

  [[nodiscard]] bool may_have_cancelled() const { return may_have_cancelled_; }

  /// The message with a cause in place of the advice on tolerances, which would not help.
  [[nodiscard]] Rejection because(std::string_view cause) const;
  [[nodiscard]] Rejection without_advice() const { return {Status::kWrongResult, "{}", facts_}; }

 private:
  Mismatch(std::string facts, const std::string& advice, std::optional<Element> first);

  std::string facts_;
  std::optional<Element> first_;
  bool may_have_cancelled_ = false;
};

}  // namespace ptxtune::worker
