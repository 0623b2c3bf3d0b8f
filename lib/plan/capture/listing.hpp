#pragma once

#include <string>
#include <vector>

#include "capture/recording.hpp"

namespace ptxtune::capture {

/// A table of the kernels, by their share of the GPU's time.
std::string kernel_listing(const std::vector<Trace>& traces);

/// Each once, in the order of their first launches.
std::vector<std::string> stems_in(const Trace& trace);

}  // namespace ptxtune::capture
