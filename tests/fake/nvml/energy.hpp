#pragma once

#include <cstdint>

namespace ptxtune::fake {

/// The energy counter. It moves every 20 ms of the wall clock, at the power of the kernel that ran last.
std::uint64_t used_millijoules();

}  // namespace ptxtune::fake
