#pragma once

#include "input/json.hpp"
#include "launch/launch.hpp"

namespace ptxtune {

/// As a candidate's step has them.
Json as_json(const Launch& launch);
Json as_json(const Fill& fill);

}  // namespace ptxtune
