#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/launch.hpp"

namespace ptxtune::planner {

/// `tex1D` reads zeros from anything but a CUDA array, and a spec does not say whether a kernel calls that or
/// `tex1Dfetch`. Where the PTX shows only `tex1D`, the launch's textures of one axis get arrays. Returns why one
/// cannot.
std::optional<std::string> give_arrays_for_sampling(Launch& launch, const std::string& ptx,
                                                    const std::vector<Buffer>& buffers);

}  // namespace ptxtune::planner
