#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "gate/trouble.hpp"

namespace ptxtune::gate {

/// Some threads at a barrier instruction.
struct Arrival {
  const Op* op = nullptr;
  std::uint32_t number = 0;
  std::uint32_t count = 0;  ///< 0 for the whole block.
  ThreadSet threads;
  Site branch = nullptr;  ///< What parted them from the rest of the block, if anything did.
};

/// Plays out the arrivals of one block, each thread's in their order. This judges barriers that threads may meet at
/// from different instructions: those with a thread count, and those that are not aligned.
/// `returned` are the threads that ended by a plain early return.
std::optional<Trouble> check_meetings(const std::vector<Arrival>& arrivals, std::uint32_t threads,
                                      const ThreadSet& returned);

}  // namespace ptxtune::gate
