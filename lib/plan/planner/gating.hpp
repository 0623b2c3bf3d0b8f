#pragma once

#include "formats/plan.hpp"
#include "gate/gate.hpp"

namespace ptxtune::planner {

/// The gate's verdict on a launch whose `entry` is the PTX's, given all that the plan says of its arguments.
Gate judge_launch(const gate::Judge& judge, const Launch& launch);

}  // namespace ptxtune::planner
