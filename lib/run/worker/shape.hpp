#pragma once

#include "driver/device.hpp"
#include "driver/function.hpp"
#include "formats/verdicts.hpp"
#include "worker/sizes.hpp"

namespace ptxtune::worker {

struct FittedShape {
  driver::Shape shape;
  Resources resources;
};

/// Judges a launch against the limits of this device and this kernel, opts in to what it needs beyond the defaults, and
/// sizes a grid that depends on the device. Throws an `over_limit` Rejection with the request and the limit.
FittedShape fit_shape(const Launch& launch, const driver::Function& function, const driver::Device& device,
                      const Sizes& sizes);

}  // namespace ptxtune::worker
