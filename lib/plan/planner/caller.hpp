#pragma once

#include <functional>
#include <optional>

#include "input/json.hpp"

namespace ptxtune::planner {

/// Puts a question to the program that runs `ptxtune serve`, in place of a command. Any thread may. It gives nothing
/// once `gives_up` holds, which it asks now and then.
using Caller = std::function<std::optional<Json>(Json question, const std::function<bool()>& gives_up)>;

}  // namespace ptxtune::planner
