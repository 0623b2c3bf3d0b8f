#pragma once

#include <cstdint>
#include <functional>

#include "supervisor/cubin_folder.hpp"
#include "supervisor/worker_pool.hpp"

namespace ptxtune::supervisor {

/// What outlives a run: the workers of its first GPU, and the code that they have assembled.
struct Station {
  /// `alone` as in WorkerPool::Options.
  Station(std::uint32_t device, bool alone)
      : pool({device, cubin_folder.path(), alone, [this] { tick(); }}, assembly_queue) {}

  /// Set by whoever uses the pool; see WorkerPool::Options.
  std::function<void()> tick;
  CubinFolder cubin_folder;
  AssemblyQueue assembly_queue;
  WorkerPool pool;
};

}  // namespace ptxtune::supervisor
