#pragma once

#include <cstdint>
#include <stdexcept>

namespace ptxtune::gate {

/// Ends an analysis whose allowance is spent. The launch is then a caveat.
struct TooMuchWork : std::runtime_error {
  TooMuchWork() : std::runtime_error("the kernel is too large or too tangled for the gate's limit on work") {}
};

/// A limit on time and memory that is the same on every machine. A step keeps at most about eight bytes.
class Allowance {
 public:
  /// Throws TooMuchWork.
  void spend(std::uint64_t steps) {
    if (steps > left_) throw TooMuchWork();
    left_ -= steps;
  }

 private:
  std::uint64_t left_ = 64'000'000;
};

}  // namespace ptxtune::gate
