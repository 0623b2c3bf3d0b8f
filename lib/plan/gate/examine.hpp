#pragma once

#include <optional>

#include "gate/gate.hpp"
#include "gate/trouble.hpp"
#include "gate/uniformity.hpp"

namespace ptxtune::gate {

/// What holds for a sliced program whatever its launch.
Proof examine_any_launch(const Program& program);

/// Empty when the launch is clean. Tries the cheap analyses first.
std::optional<Trouble> examine(const Program& program, const Launch& launch);

}  // namespace ptxtune::gate
