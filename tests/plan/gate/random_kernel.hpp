#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "gate/gate.hpp"

namespace ptxtune::gate {

/// A random structured kernel, as PTX and as code that runs one thread on the host. It shares nothing with the gate.
class RandomKernel {
 public:
  enum class Style {
    kPlain,  ///< No loads and no early returns, so that nothing excuses a caveat.
    kTiled,  ///< The same, but short, and begins by dividing a global index.
    kHard,   ///< With loads and early returns.
  };
  static constexpr std::uint32_t kSharedBytes = 24;

  RandomKernel(std::uint32_t seed, Style style);

  /// Its entry is `k`, and takes a 32-bit argument and a pointer.
  [[nodiscard]] const std::string& ptx() const { return ptx_; }
  /// Whether, in each block, all threads come to the same barriers in the same iterations, with this memory.
  [[nodiscard]] bool is_safe(const Launch& launch, std::uint32_t argument, std::uint32_t memory) const;

 private:
  struct Thread {
    std::vector<std::uint32_t> registers;
    std::uint32_t memory = 0;
    std::vector<std::uint32_t> iterations;
    std::vector<std::uint32_t> trace;
  };
  enum class Flow { kOn, kBreak, kReturn };
  using Statement = std::function<Flow(Thread&)>;
  using Condition = std::function<bool(const Thread&)>;

  std::uint32_t pick(std::uint32_t choices) { return static_cast<std::uint32_t>(random_() % choices); }
  Statement sequence(int depth, std::uint32_t loop_end);
  Statement statement(int depth, std::uint32_t loop_end);
  Statement barrier();
  Statement assignment();
  Statement bit_assignment();
  Statement tiling();
  Statement choice(int depth, std::uint32_t loop_end);
  Statement loop(int depth);
  Condition condition();
  Condition pointer_condition();

  std::mt19937 random_;
  Style style_;
  std::uint32_t labels_ = 0;
  std::string ptx_;
  Statement body_;
};

}  // namespace ptxtune::gate
