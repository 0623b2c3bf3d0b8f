#include "compile/toolchain.hpp"

#include <tuple>

#include "base/files.hpp"
#include "compile/nvrtc_compiler.hpp"

namespace ptxtune::compile {
namespace {

fs::path ptx_cache() {
  const fs::path cache = cache_folder();
  return cache.empty() ? cache : cache / "ptx";
}

}  // namespace

Toolchain::Toolchain(Choice choice) : choice_(choice) {
  if (choice != Choice::kNvcc) nvrtc_ = std::make_unique<NvrtcCompiler>(find_nvrtc(), executable_path(), ptx_cache());
  std::ignore = first();
}

const Compiler& Toolchain::first() const { return nvrtc_ ? *nvrtc_ : static_cast<const Compiler&>(nvcc()); }

const NvccCompiler& Toolchain::nvcc() const {
  const std::lock_guard lock(mutex_);
  if (!nvcc_) nvcc_ = std::make_unique<NvccCompiler>(find_nvcc(), ptx_cache());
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
