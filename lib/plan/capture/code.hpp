#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/arch.hpp"
#include "capture/recording.hpp"

namespace ptxtune::capture {

/// What a GPU runs of a module. One of the two may be empty.
struct ModuleCode {
  std::string ptx;
  std::string cubin;  ///< Or the whole fatbin, where that is compressed.
};

/// The code of a trace's kernels.
class KernelCode {
 public:
  /// The trace must outlive it.
  KernelCode(const Trace& trace, Arch gpu) : trace_(trace), gpu_(std::move(gpu)) {}

  /// Throws InputError for a kernel whose code the recorder did not see.
  const ModuleCode& module_of(std::uint32_t kernel);
  /// Changes when the kernel's instructions do.
  std::uint64_t digest_of(std::uint32_t kernel);
  /// As the PTX has them, such as "f32"; none without PTX.
  const std::vector<std::string>& parameter_types(std::uint32_t kernel);
  /// Throws InputError for a kernel that uses what no recording holds.
  void require_recordable(std::uint32_t kernel);

 private:
  const Trace& trace_;
  Arch gpu_;
  std::map<std::uint32_t, ModuleCode> modules_;
  std::map<std::uint32_t, std::vector<std::string>> parameter_types_;
};

}  // namespace ptxtune::capture
