#pragma once

#include <memory>
#include <mutex>

#include "compile/choice.hpp"
#include "compile/nvcc_compiler.hpp"

namespace ptxtune::compile {

/// This machine's compilers, with the user's cache. Any number of threads may use one at once.
class Toolchain {
 public:
  /// Throws MachineError, saying how to get it, when the first compiler of this choice is missing.
  explicit Toolchain(Choice choice);

  /// Changes to compilers whose code runs there, or warns that there are none. Call it once, before compiling.
  void aim_at(const Target& target);

  [[nodiscard]] Choice choice() const { return choice_; }
  /// nvcc if it was chosen, else NVRTC.
  [[nodiscard]] const Compiler& first() const;
  /// Looked for when it is first needed. Throws MachineError saying how to get it.
  [[nodiscard]] const NvccCompiler& nvcc() const;
  /// Makes running and later compilations fail at once.
  void cancel();

 private:
  Choice choice_;
  Target target_;
  mutable std::mutex mutex_;
  std::unique_ptr<Compiler> nvrtc_;
  mutable std::unique_ptr<NvccCompiler> nvcc_;
  std::unique_ptr<Compiler> replaced_;  ///< Threads may still be warming it up.
  bool cancelled_ = false;
};

}  // namespace ptxtune::compile
