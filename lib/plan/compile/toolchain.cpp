#include "compile/toolchain.hpp"

#include <tuple>
#include <utility>

#include "base/files.hpp"
#include "base/log.hpp"
#include "compile/nvrtc_compiler.hpp"

namespace ptxtune::compile {
namespace {

fs::path ptx_cache() {
  const fs::path cache = cache_folder();
  return cache.empty() ? cache : cache / "ptx";
}

void aim(Compiler& compiler, const Target& target) {
  compiler.aim_at(target);
  const Toolkit& toolkit = compiler.toolkit();
  if (const std::string why = toolkit.misfit(target); !why.empty()) log::warn("{}: {}", toolkit.file.string(), why);
  if (toolkit.needs_cubins(target) && !compiler.ships_cubins())
    log::info("{} is newer than the driver, so the plan gets machine code", compiler.name());
}

}  // namespace

Toolchain::Toolchain(Choice choice) : choice_(choice) {
  if (choice != Choice::kNvcc) nvrtc_ = std::make_unique<NvrtcCompiler>(find_nvrtc(), executable_path(), ptx_cache());
  std::ignore = first();
}

void Toolchain::aim_at(const Target& target) {
  const std::lock_guard lock(mutex_);
  target_ = target;
  if (nvrtc_ && !nvrtc_->toolkit().misfit(target).empty())
    replaced_ =
        std::exchange(nvrtc_, std::make_unique<NvrtcCompiler>(find_nvrtc(target), executable_path(), ptx_cache()));
  if (nvcc_ && !nvcc_->toolkit().misfit(target).empty())
    replaced_ = std::exchange(nvcc_, std::make_unique<NvccCompiler>(find_nvcc(target), ptx_cache()));
  aim(nvrtc_ ? *nvrtc_ : *nvcc_, target);
}

const Compiler& Toolchain::first() const {
  if (choice_ == Choice::kNvcc) return nvcc();
  const std::lock_guard lock(mutex_);
  return *nvrtc_;
}

const NvccCompiler& Toolchain::nvcc() const {
  const std::lock_guard lock(mutex_);
  if (!nvcc_) {
    nvcc_ = std::make_unique<NvccCompiler>(find_nvcc(target_), ptx_cache());
    aim(*nvcc_, target_);
  }
  if (cancelled_) nvcc_->cancel();
  return *nvcc_;
}

void Toolchain::cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  if (nvrtc_) nvrtc_->cancel();
  if (nvcc_) nvcc_->cancel();
}

}  // namespace ptxtune::compile
