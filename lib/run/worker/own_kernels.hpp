#pragma once

#include <future>
#include <string>

#include "driver/handles.hpp"
#include "worker/cubin_cache.hpp"

namespace ptxtune::worker {

/// The code of ptx/runner/kernels.cu. No candidate can be checked before it is loaded, so the build embeds its machine
/// code. Only a driver or a GPU that is too old for that has the PTX assembled.
class OwnKernels {
 public:
  /// Needs no context, and begins any assembling that is known to be needed. `cache` must outlive it.
  explicit OwnKernels(const CubinCache& cache);

  /// Call it once.
  driver::Module load();

 private:
  bool may_take_machine_code_;
  std::future<std::string> assembled_;
};

}  // namespace ptxtune::worker
