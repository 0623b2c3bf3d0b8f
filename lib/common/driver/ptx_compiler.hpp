#pragma once

#include <optional>
#include <string>

namespace ptxtune::driver {

/// The machine code that the driver makes of this PTX when it loads it, for a GPU such as "sm_90". Unlike loading, this
/// runs in parallel across threads. Empty when the PTX is refused, or this driver does not offer its compiler so:
/// loading the PTX itself then works, or says why not.
///
/// cuLink* is no substitute: it makes relocatable code, which uses other registers and so has another winner.
std::optional<std::string> compile_ptx(const std::string& ptx, const std::string& gpu);

}  // namespace ptxtune::driver
