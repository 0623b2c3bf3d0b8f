#include "worker/own_kernels.hpp"

#include "base/log.hpp"
#include "driver/device.hpp"

// The same build step writes this file and runner_kernels.inc, so the include below makes this depend on both.
asm(".pushsection .rodata\n.balign 16\n.hidden kRunnerFatbin\n.globl kRunnerFatbin\nkRunnerFatbin:\n"
    ".incbin \"" PTXTUNE_RUNNER_FATBIN "\"\n.popsection");
extern "C" const char kRunnerFatbin[];

namespace ptxtune::worker {
namespace {

constexpr const char* kRunnerPtx =
#include "runner_kernels.inc"
    ;

}  // namespace

OwnKernels::OwnKernels(const CubinCache& cache)
    : may_take_machine_code_(driver::Device::cuda_version() / 1000 >= CUDA_VERSION / 1000),
      assembled_(std::async(may_take_machine_code_ ? std::launch::deferred : std::launch::async,
                            [&cache] { return cache.image(kRunnerPtx); })) {}

driver::Module OwnKernels::load() {
  try {
    if (may_take_machine_code_) return driver::load_module(kRunnerFatbin);
  } catch (const driver::CudaError& error) {
    log::debug("worker: the embedded machine code does not load: {}", error.what());
  }
  return driver::load_module(assembled_.get().c_str());
}

}  // namespace ptxtune::worker
