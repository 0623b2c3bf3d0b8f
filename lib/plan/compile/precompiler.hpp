#pragma once

#include <string>

#include "base/fd.hpp"
#include "compile/nvrtc.hpp"

namespace ptxtune::compile {

/// Precompiles a request's prefix once it has proved slow and comes again. The PTX is the same either way.
/// NVRTC can use a precompiled header only in the process that made it.
class Precompiler {
 public:
  explicit Precompiler(const Nvrtc& nvrtc) : nvrtc_(nvrtc) {}

  Reply compile(const Request& request);

 private:
  Reply compile_with(const Request& request, const std::string& option) const;

  const Nvrtc& nvrtc_;
  std::string key_;
  bool worthwhile_ = false;
  Fd header_;
};

}  // namespace ptxtune::compile
