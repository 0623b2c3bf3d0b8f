#pragma once

#include <cstdint>
#include <optional>

#include "gate/gate.hpp"
#include "gate/value.hpp"

namespace ptxtune::gate {

/// Why a launch is not clean.
struct Trouble {
  enum class Kind : std::uint8_t {
    kUndecided,    ///< The branch, or without one the barrier's operands, may differ between threads.
    kHiddenCall,   ///< `barrier` is a call that is not followed.
    kTooLong,      ///< Following the threads took more steps than allowed.
    kEarlyReturn,  ///< `threads` return before the barrier.
    kRace,         ///< Which warps meet at a numbered barrier depends on timing.
    // The rest are refusals.
    kBypass,      ///< `threads` pass the barrier by.
    kDeadlock,    ///< `threads` wait at the barrier for ever.
    kBadOperands  ///< The barrier's number or thread count is illegal.
  };
  Kind kind = Kind::kUndecided;
  Site barrier = nullptr;
  Site branch = nullptr;
  Site origin = nullptr;  ///< Of the value that is unknown.
  ThreadSet threads;
  std::uint32_t count = 0;  ///< The barrier's thread count, if it has one.
  ptx::Extent block_index{};

  [[nodiscard]] bool refuses() const { return kind >= Kind::kBypass; }
};

/// Keeps the first refusal, or failing that the first doubt.
inline void keep_gravest(std::optional<Trouble>& kept, const std::optional<Trouble>& next) {
  if (next && (!kept || (next->refuses() && !kept->refuses()))) kept = next;
}

Finding describe(const Trouble& trouble, const ptx::Module& module, const ptx::Extent& block);

}  // namespace ptxtune::gate
