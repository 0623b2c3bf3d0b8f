#pragma once

#include <chrono>
#include <future>

#include "base/error.hpp"
#include "base/signals.hpp"

namespace ptxtune::planner {

/// Throws the Error that belongs to a caught SIGINT or SIGTERM.
inline void throw_if_interrupted() {
  if (caught_signal() != 0) throw Error(interrupt_exit_code(), "interrupted");
}

template <typename Result>
Result wait_for(std::future<Result>& future) {
  while (future.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) throw_if_interrupted();
  return future.get();
}

}  // namespace ptxtune::planner
