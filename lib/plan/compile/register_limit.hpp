#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ptxtune::compile {

/// Writes `--maxrregcount` into NVRTC's PTX, which does not carry it. As with nvcc, an entry that has launch bounds or
/// its own limit keeps those.
std::string with_register_limit(std::string_view ptx, std::uint32_t registers);

}  // namespace ptxtune::compile
