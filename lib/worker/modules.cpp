#include "worker/modules.hpp"

#include "base/error.hpp"
#include "driver/device.hpp"
#include "input/text_file.hpp"
#include "worker/rejection.hpp"

namespace ptxtune::worker {
namespace {

[[noreturn]] void refuse_old_driver(const std::string& path, const std::string& text) {
  const ptx::Signatures needs = ptx::read_signatures(text, path);
  const std::uint32_t cuda = driver::Device::cuda_version();
  throw MachineError(
      "{}: the driver (CUDA {}.{}) is too old for PTX {}.{}; install driver {} or newer, or plan with an older NVRTC",
      path, cuda / 1000, cuda % 1000 / 10, needs.version_major, needs.version_minor,
      ptx::oldest_driver(needs.version_major, needs.version_minor));
}

driver::Module load_or_reject(const CubinCache& cache, const std::string& path, const std::string& text) {
  try {
    return driver::load_module(cache.image(text));
  } catch (const driver::CudaError& error) {
    if (error.code() == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) refuse_old_driver(path, text);
    if (error.code() == CUDA_ERROR_JIT_COMPILER_NOT_FOUND) throw MachineError("{}", error.what());
    if (error.code() == CUDA_ERROR_OUT_OF_MEMORY) throw;
    throw Rejection(Status::kCompileError, "{}: {}", path, error.what());
  }
}

}  // namespace

std::vector<driver::Span> Modules::variables() const {
  std::vector<driver::Span> spans;
  for (const auto& [path, loaded] : loaded_) {
    for (const std::string& name : loaded.signatures.global_variables) {
      if (const auto span = driver::find_variable(loaded.module, name)) spans.push_back(*span);
    }
  }
  return spans;
}

const LoadedModule& Modules::get(const std::string& path) {
  if (const auto found = loaded_.find(path); found != loaded_.end()) return found->second;
  try {
    const std::string text = read_code(folder_.resolve(path), kMaxJsonBytes);
    driver::Module module = load_or_reject(cache_, path, text);
    ptx::Signatures signatures = ptx::read_signatures(text, path);
    return loaded_[path] = {std::move(module), std::move(signatures)};
  } catch (const InputError& error) {
    throw Rejection(Status::kCompileError, "{}", error.what());
  }
}

}  // namespace ptxtune::worker
