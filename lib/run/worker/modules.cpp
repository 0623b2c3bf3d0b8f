#include "worker/modules.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "driver/device.hpp"
#include "formats/machine_code.hpp"
#include "input/text_file.hpp"
#include "worker/rejection.hpp"

namespace ptxtune::worker {
namespace {

[[noreturn]] void refuse_old_driver(const std::string& path, const std::string& text) {
  const ptx::Signatures needs = ptx::read_signatures(text, path);
  const std::uint32_t cuda = driver::Device::cuda_version();
  throw MachineError("{}: the driver (CUDA {}.{}) is too old for PTX {}.{}; install {}, or plan with an older NVRTC",
                     path, cuda / 1000, cuda % 1000 / 10, needs.version_major, needs.version_minor,
                     ptx::driver_needed(needs.version_major, needs.version_minor));
}

driver::Module load_or_reject(const CubinCache& cache, const std::string& path, const std::string& text) {
  try {
    return driver::load_module(cache.image(text).c_str());
  } catch (const driver::CudaError& error) {
    if (error.code() == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) refuse_old_driver(path, text);
    if (error.code() == CUDA_ERROR_JIT_COMPILER_NOT_FOUND) throw MachineError("{}", error.what());
    if (error.is_the_machines()) throw;
    throw Rejection(Status::kCompileError, "{}: {}", path, error.what());
  }
}

/// Null when it is for another GPU or a newer driver, and the launch has PTX to fall back on.
driver::Module load_if_it_fits(const PlanFolder& folder, const Launch& launch) {
  const std::string cubin = read_file(folder.resolve(launch.cubin));
  if (!is_machine_code(cubin))
    throw InputError("{} is not a cubin, or is cut short; plan again", fs::path(launch.cubin).filename().string());
  try {
    return driver::load_module(cubin.c_str());
  } catch (const driver::CudaError& error) {
    if (error.is_the_machines()) throw;
    if (launch.ptx.empty()) {
      throw InputError("{} does not fit this GPU or its driver, and there is no PTX to use instead: {}", launch.cubin,
                       error.what());
    }
    log::debug("{}: {}", launch.cubin, error.what());
    return nullptr;
  }
}

/// By a qualifier, or by the ready-made policy that CUTLASS and its kin pass to bulk copies.
bool asks_to_keep_lines(std::string_view ptx) {
  constexpr std::array kSigns{"L2::evict_last", "1508705875169116160", "0x14F0000000000000"};
  return std::ranges::any_of(kSigns, [&](const char* sign) { return ptx.find(sign) != ptx.npos; });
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

const LoadedModule& Modules::get(const Launch& launch) {
  const std::pair key{launch.ptx, launch.cubin};
  if (const auto found = loaded_.find(key); found != loaded_.end()) return found->second;
  try {
    if (launch.ptx.empty()) return loaded_[key] = {load_if_it_fits(folder_, launch), {}, Code::kCubin};
    const std::string text = read_code(folder_.resolve(launch.ptx), kMaxJsonBytes);
    driver::Module module = launch.cubin.empty() || rewrite_ ? nullptr : load_if_it_fits(folder_, launch);
    const Code code = module ? Code::kCubin : Code::kPtx;
    if (rewrite_) module = driver::load_module(cache_.image_of_copy(rewrite_(launch, text)).c_str());
    if (!module) module = load_or_reject(cache_, launch.ptx, text);
    ptx::Signatures signatures = ptx::read_signatures(text, launch.ptx);
    return loaded_[key] = {std::move(module), std::move(signatures), code, asks_to_keep_lines(text)};
  } catch (const InputError& error) {
    throw Rejection(Status::kCompileError, "{}", error.what());
  }
}

}  // namespace ptxtune::worker
