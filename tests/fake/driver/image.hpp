#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "fake/machine/program.hpp"
#include "fake/script/settings.hpp"
#include "ptx_reader/module.hpp"

namespace ptxtune::fake {

/// PTX, parsed and decoded.
struct Image {
  ptx::Module module;
  std::vector<Program> kernels;
  std::uint64_t digest = 0;  ///< Of the text.
  bool keeps_lines = false;  ///< It asks L2 to evict something last.
};

/// Throws Fault, with the compiler's log as its message. Any thread may call it.
std::shared_ptr<const Image> compile_image(std::string_view text, const DeviceModel& device);

/// A "cubin" is the PTX behind a header that holds the architecture, and a checksum that stands for the real format's
/// structure: a damaged one is refused.
std::string make_cubin(std::string_view text, const DeviceModel& device);
/// The PTX of a cubin, or of NUL-terminated PTX. Either may follow a fatbin's header. Throws Fault.
std::string_view ptx_in(const char* image, const DeviceModel& device);

}  // namespace ptxtune::fake
